target_sources(stillpoint_objects PRIVATE
  Backtrace.cpp Jumps.cpp Modules.cpp Overflow.cpp Phase.cpp Raise.cpp Spawn.cpp
  Stack.cpp StackScan.cpp Thread.cpp Transitions.cpp Watermark.cpp World.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  target_sources(stillpoint_objects PRIVATE Stubs-aarch64.S)
else()
  target_sources(stillpoint_objects PRIVATE Stubs-x86_64.S)
endif()
