target_sources(stillpoint_objects PRIVATE
  Pacing.cpp)
