target_sources(stillpoint_objects PRIVATE
  Allocation.cpp Api.cpp Sort.cpp)
