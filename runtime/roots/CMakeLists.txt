target_sources(stillpoint_objects PRIVATE
  Handles.cpp Roots.cpp)
