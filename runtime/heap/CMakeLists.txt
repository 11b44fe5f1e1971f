target_sources(stillpoint_objects PRIVATE
  Candidates.cpp Heap.cpp Lookup.cpp Nursery.cpp OldSpace.cpp)
