target_sources(stillpoint_objects PRIVATE
  Statistics.cpp Timeline.cpp Verifier.cpp)
