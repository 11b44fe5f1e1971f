target_sources(stillpoint_objects PRIVATE CodeMap.cpp)
