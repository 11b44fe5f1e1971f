target_sources(stillpoint_objects PRIVATE
  Allocation.cpp Api.cpp Background.cpp Barrier.cpp Bulk.cpp Candidates.cpp
  Collector.cpp Copier.cpp Ephemerons.cpp Finalizers.cpp Handles.cpp
  MajorCycle.cpp Marker.cpp Pacing.cpp Roots.cpp Sort.cpp Statistics.cpp
  Timeline.cpp Verifier.cpp WorkPool.cpp)
