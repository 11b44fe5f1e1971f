target_sources(stillpoint_objects PRIVATE
  Heap.cpp Lookup.cpp Nursery.cpp OldSpace.cpp)
