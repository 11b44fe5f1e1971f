# The runtime links no LLVM. Each directory adds its files to stillpoint_objects
# with target_sources, and names headers from here: "threads/World.h".
find_package(Threads REQUIRED)

option(STILLPOINT_PORTABLE_WAIT
  "Sleep on a mutex and condition variable, even where there is a futex" OFF)

# What code that uses the runtime's internal headers needs.
add_library(stillpoint_internal INTERFACE)
target_include_directories(stillpoint_internal INTERFACE .)
target_link_libraries(stillpoint_internal INTERFACE
  stillpoint_common Threads::Threads)
target_compile_definitions(stillpoint_internal INTERFACE
  STILLPOINT_SYMBOL_PREFIX="$<$<PLATFORM_ID:Darwin>:_>")
# In a unity build g++ takes each source for a header.
target_compile_options(stillpoint_internal INTERFACE -ftls-model=initial-exec
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

add_library(stillpoint_objects OBJECT)
target_link_libraries(stillpoint_objects PUBLIC stillpoint_internal)
if(NOT WIN32)
  target_compile_options(stillpoint_objects PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endif()
if(STILLPOINT_PORTABLE_WAIT)
  target_compile_definitions(stillpoint_objects PRIVATE STILL_PORTABLE_WAIT)
endif()

foreach(part base arch walker modules stacks threads exceptions heap policy
    diagnostics roots barrier weak trace collector api fibers tasks)
  add_subdirectory(${part})
endforeach()

# Even in a unity build, a program links the task library only if it uses it.
get_target_property(sources stillpoint_objects SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP core)
list(FILTER sources INCLUDE REGEX "/runtime/tasks/")
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP tasks)
set_target_properties(stillpoint_objects PROPERTIES UNITY_BUILD_MODE GROUP)

add_subdirectory(conservative)

add_library(stillpoint STATIC
  $<TARGET_OBJECTS:stillpoint_objects> $<TARGET_OBJECTS:stillpoint_frametable>)
target_link_libraries(stillpoint PUBLIC Threads::Threads)
target_include_directories(stillpoint PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

if(WIN32)
  target_link_libraries(stillpoint PUBLIC synchronization)
  target_link_libraries(stillpoint_internal INTERFACE synchronization)
elseif(NOT APPLE)
  # Threads keep pointers into the runtime, so it is never unloaded.
  add_library(stillpoint_shared SHARED
    $<TARGET_OBJECTS:stillpoint_objects> $<TARGET_OBJECTS:stillpoint_frametable>)
  set_target_properties(stillpoint_shared PROPERTIES OUTPUT_NAME stillpoint
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(stillpoint_shared PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
    LINKER:-Bsymbolic-functions,-z,nodelete,-z,now,-z,defs)
  target_link_libraries(stillpoint_shared PUBLIC Threads::Threads)
  target_include_directories(stillpoint_shared PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
endif()
