# The runtime for --roots=conservative, if the Boehm collector is installed.
find_path(BOEHM_INCLUDE_DIR gc/gc.h)
if(NOT BOEHM_INCLUDE_DIR OR CMAKE_CROSSCOMPILING OR NOT LINUX)
  return()
endif()
add_library(stillpoint_conservative STATIC Boehm.cpp
  ../options/Options.cpp ../os/ControlGroup.cpp ../os/Futex.cpp ../os/Posix.cpp
  ../os/Report.cpp ../walker/CodeMap.cpp ../walker/Raise.S
  $<TARGET_OBJECTS:stillpoint_frametable>)
target_include_directories(stillpoint_conservative SYSTEM PRIVATE ${BOEHM_INCLUDE_DIR})
target_link_libraries(stillpoint_conservative PRIVATE $<BUILD_INTERFACE:stillpoint_internal>)
