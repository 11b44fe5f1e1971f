target_sources(stillpoint_objects PRIVATE
  Options.cpp os/Futex.cpp os/Report.cpp sync/Event.cpp)
if(WIN32)
  target_sources(stillpoint_objects PRIVATE os/Windows.cpp)
else()
  target_sources(stillpoint_objects PRIVATE os/ControlGroup.cpp os/Posix.cpp)
endif()
