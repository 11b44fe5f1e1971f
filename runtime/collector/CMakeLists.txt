target_sources(stillpoint_objects PRIVATE
  Collector.cpp MajorCycle.cpp)
