target_sources(stillpoint_objects PRIVATE
  Barrier.cpp Bulk.cpp)
