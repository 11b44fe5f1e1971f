target_sources(stillpoint_objects PRIVATE
  Jumps.cpp Overflow.cpp Raise.cpp)
