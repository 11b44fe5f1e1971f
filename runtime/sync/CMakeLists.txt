target_sources(stillpoint_objects PRIVATE Event.cpp)
