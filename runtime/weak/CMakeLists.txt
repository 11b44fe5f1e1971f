target_sources(stillpoint_objects PRIVATE
  Ephemerons.cpp Finalizers.cpp)
