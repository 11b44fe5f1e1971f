# find_package(Stillpoint): the same targets as in the source tree. Each exists
# if its file was installed.
if(TARGET Stillpoint::runtime)
  return()
endif()

function(_stillpoint_import name type file)
  cmake_path(SET prefix NORMALIZE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../..")
  if(NOT EXISTS "${prefix}${file}")
    return()
  endif()
  if(type STREQUAL EXECUTABLE)
    add_executable(Stillpoint::${name} IMPORTED)
  else()
    add_library(Stillpoint::${name} ${type} IMPORTED)
  endif()
  set_target_properties(Stillpoint::${name} PROPERTIES
    IMPORTED_LOCATION "${prefix}${file}"
    INTERFACE_INCLUDE_DIRECTORIES "${prefix}include"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

_stillpoint_import(stillc EXECUTABLE bin/stillc)
_stillpoint_import(plugin MODULE lib/Stillpoint.so)
_stillpoint_import(passes SHARED lib/libStillpointPasses.so)
_stillpoint_import(runtime STATIC lib/libstillpoint.a stdc++ m -pthread)
_stillpoint_import(runtime_shared SHARED lib/libstillpoint.so -pthread)
_stillpoint_import(walker STATIC lib/libstillpoint_walker.a stdc++ -pthread)
_stillpoint_import(ml STATIC lib/libstillpoint_ml.a Stillpoint::runtime)

include("${CMAKE_CURRENT_LIST_DIR}/StillpointTargetSources.cmake")
