find_package(GTest REQUIRED)

add_custom_target(layers ALL)
add_dependencies(layers runtime-layers)

# A callback's references are plain pointers to the runtime, so its type differs.
set(STILLPOINT_SANITIZERS -fsanitize=thread,undefined -fno-sanitize=function
  -fno-sanitize-recover=all)

# Builds the runtime's sources again as `name`, with more compiler flags.
function(add_runtime_variant name)
  add_library(${name} STATIC $<TARGET_OBJECTS:stillpoint_frametable>)
  get_target_property(sources stillpoint_objects SOURCES)
  target_sources(${name} PRIVATE ${sources})
  target_link_libraries(${name} PUBLIC stillpoint_internal)
  target_compile_definitions(${name} PRIVATE
    $<TARGET_PROPERTY:stillpoint_objects,COMPILE_DEFINITIONS>)
  target_compile_options(${name} PRIVATE
    $<TARGET_PROPERTY:stillpoint_objects,COMPILE_OPTIONS>)
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name} PUBLIC ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
endfunction()

add_runtime_variant(stillpoint_sanitized ${STILLPOINT_SANITIZERS} -O1 -g1)
add_runtime_variant(stillpoint_portable -DSTILL_PORTABLE_WAIT -O0)

# add_unit_test(NAME SOURCES... [LIBRARIES...] [VARIANTS...])
#
# Builds unit-NAME, whose tests lit runs in a process each. VARIANTS lists the
# runtimes to link, one executable each: plain, sanitized or portable.
function(add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;VARIANTS")
  if(NOT arg_VARIANTS)
    set(arg_VARIANTS none)
  endif()
  set(lint ON)
  foreach(variant ${arg_VARIANTS})
    set(target unit-${name})
    set(runtime "")
    if(variant STREQUAL plain)
      set(runtime stillpoint)
    elseif(NOT variant STREQUAL none)
      set(target unit-${name}-${variant})
      set(runtime stillpoint_${variant})
    endif()
    add_executable(${target} ${arg_SOURCES})
    target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${target} PRIVATE stillpoint_internal ${arg_LIBRARIES}
      ${runtime} GTest::gtest_main)
    # Test code takes longer to optimise than to run.
    target_compile_options(${target} PRIVATE -O0 -UNDEBUG)
    set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS ${lint}
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/unit)
    set(lint OFF)
  endforeach()
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(area ${areas})
  cmake_path(GET area PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()

# One lit suite for the unit tests, and one for each platform.
foreach(suite unit native aarch64 windows)
  configure_file(lit.site.cfg.py.in ${PROJECT_BINARY_DIR}/lit/${suite}/lit.site.cfg.py @ONLY)
endforeach()
