target_sources(stillpoint_objects PRIVATE
  Copier.cpp Marker.cpp WorkPool.cpp)
