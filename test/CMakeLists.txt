find_package(GTest REQUIRED)
find_package(Threads REQUIRED)

set(STILLPOINT_SANITIZERS -fsanitize=thread,undefined -fno-sanitize-recover=all)

# Builds the runtime's sources again as `name`, with more compiler flags.
function(add_runtime_variant name)
  get_target_property(directory stillpoint SOURCE_DIR)
  get_target_property(sources stillpoint SOURCES)
  list(TRANSFORM sources PREPEND ${directory}/ REGEX "^[^/$]")
  add_library(${name} STATIC ${sources})
  foreach(property
      INCLUDE_DIRECTORIES INTERFACE_INCLUDE_DIRECTORIES COMPILE_DEFINITIONS
      INTERFACE_COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES
      INTERFACE_LINK_LIBRARIES)
    get_target_property(value stillpoint ${property})
    if(value)
      set_target_properties(${name} PROPERTIES ${property} "${value}")
    endif()
  endforeach()
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(${name} PUBLIC ${ARGN})
  target_link_options(${name} PUBLIC ${ARGN})
endfunction()

if(TARGET stillpoint)
  add_runtime_variant(stillpoint_sanitized ${STILLPOINT_SANITIZERS} -O1 -g1)
  add_runtime_variant(stillpoint_portable -DSTILL_PORTABLE_WAIT -O1)
endif()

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
    target_include_directories(${target} PRIVATE
      ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime)
    target_link_libraries(${target} PRIVATE stillpoint_common ${arg_LIBRARIES}
      ${runtime} GTest::gtest_main Threads::Threads)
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
