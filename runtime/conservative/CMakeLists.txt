# The runtime for --roots=conservative, if the Boehm collector is installed.
find_path(BOEHM_INCLUDE_DIR gc/gc.h)
if(NOT BOEHM_INCLUDE_DIR OR CMAKE_CROSSCOMPILING OR NOT LINUX)
  return()
endif()
add_library(stillpoint_conservative STATIC Boehm.cpp
  ../base/Options.cpp ../base/os/ControlGroup.cpp ../base/os/Futex.cpp ../base/os/Posix.cpp
  ../base/os/Report.cpp ../walker/CodeMap.cpp ../arch/Raise.S
  $<TARGET_OBJECTS:stillpoint_frametable>)
target_include_directories(stillpoint_conservative SYSTEM PRIVATE ${BOEHM_INCLUDE_DIR})
target_link_libraries(stillpoint_conservative PRIVATE $<BUILD_INTERFACE:stillpoint_internal>)
