target_sources(stillpoint_objects PRIVATE
  Modules.cpp)
