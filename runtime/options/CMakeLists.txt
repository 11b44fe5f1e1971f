target_sources(stillpoint_objects PRIVATE Options.cpp)
