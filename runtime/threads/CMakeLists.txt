target_sources(stillpoint_objects PRIVATE
  Background.cpp Phase.cpp Spawn.cpp Thread.cpp Transitions.cpp World.cpp)
