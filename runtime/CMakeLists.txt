# The runtime links no LLVM. Its headers are named from here: "threads/World.h".
find_package(Threads REQUIRED)

option(STILLPOINT_PORTABLE_WAIT
  "Sleep on a mutex and condition variable, even where there is a futex" OFF)

# One folder each, lowest first. A layer may use only those before it.
set(layers arch base walker modules stacks threads exceptions boundary
  heap policy barrier roots weak diagnostics trace collector api
  check fibers tasks)

add_library(stillpoint_runtime_flags INTERFACE)
target_link_libraries(stillpoint_runtime_flags INTERFACE
  stillpoint_linked Threads::Threads)
target_compile_definitions(stillpoint_runtime_flags INTERFACE
  STILLPOINT_SYMBOL_PREFIX="$<$<PLATFORM_ID:Darwin>:_>")
# In a unity build g++ takes each source for a header.
target_compile_options(stillpoint_runtime_flags INTERFACE -ftls-model=initial-exec
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

# What code that uses the runtime's internal headers needs.
add_library(stillpoint_internal INTERFACE)
target_include_directories(stillpoint_internal INTERFACE .)
target_link_libraries(stillpoint_internal INTERFACE stillpoint_runtime_flags)

add_library(stillpoint_objects OBJECT)
target_link_libraries(stillpoint_objects PUBLIC stillpoint_internal)
if(NOT WIN32)
  target_compile_options(stillpoint_objects PRIVATE
    $<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
endif()
if(STILLPOINT_PORTABLE_WAIT)
  target_compile_definitions(stillpoint_objects PRIVATE STILL_PORTABLE_WAIT)
endif()

# The files that only the walker's own library has, or only another system.
set(elsewhere "/(walker/Library\\.cpp|arch/Capture\\.S)$")
if(WIN32)
  string(APPEND elsewhere "|/os/(Posix|ControlGroup)\\.cpp$")
else()
  string(APPEND elsewhere "|/os/Windows\\.cpp$")
endif()

# A unity build compiles the layers as one file, so that the hot paths inline
# across them. The last three stay apart, for a program to link only if used.
set_target_properties(stillpoint_objects PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(layer ${layers})
  file(GLOB_RECURSE ${layer}_sources CONFIGURE_DEPENDS ${layer}/*.cpp ${layer}/*.S)
  list(FILTER ${layer}_sources EXCLUDE REGEX "${elsewhere}")
  target_sources(stillpoint_objects PRIVATE ${${layer}_sources})
  set(group core)
  if(layer MATCHES "^(check|fibers|tasks)$")
    set(group ${layer})
  endif()
  set_source_files_properties(${${layer}_sources} PROPERTIES UNITY_GROUP ${group})
endforeach()

# That one file sees every header, so each layer is also built by itself, only
# to enforce the order. A build with tests includes this.
if(PROJECT_IS_TOP_LEVEL AND LINUX)
  add_library(stillpoint_layer_flags INTERFACE)
  target_link_libraries(stillpoint_layer_flags INTERFACE stillpoint_runtime_flags)
  target_compile_definitions(stillpoint_layer_flags INTERFACE STILLPOINT_CHECKING_LAYERS)
  target_compile_options(stillpoint_layer_flags INTERFACE -O0)
  add_layers(runtime LAYERS ${layers} NO_LINT
    LIBRARIES stillpoint_layer_flags stillpoint_frametable)
endif()

# The walker alone, for other collectors.
add_library(stillpoint_walker STATIC ${walker_sources} walker/Library.cpp
  arch/Capture.S base/os/Report.cpp $<TARGET_OBJECTS:stillpoint_frametable>)
target_link_libraries(stillpoint_walker
  PRIVATE $<BUILD_INTERFACE:stillpoint_internal> PUBLIC Threads::Threads)
target_include_directories(stillpoint_walker PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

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
