cmake_minimum_required(VERSION 3.25)
project(Stillpoint VERSION 0.1.0 LANGUAGES C CXX ASM)

option(STILLPOINT_COMPILER "Build the plugin and tools, which need LLVM 22" ON)
include(CMakeDependentOption)
cmake_dependent_option(STILLPOINT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL}
  STILLPOINT_COMPILER OFF)
option(STILLPOINT_CROSS "Build the runtime for each installed cross toolchain"
  ${PROJECT_IS_TOP_LEVEL})
option(STILLPOINT_ASSERTIONS "Check the invariants of plugin and runtime" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT STILLPOINT_LIBRARY_DIR)
  set(STILLPOINT_LIBRARY_DIR ${PROJECT_BINARY_DIR}/lib)
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${STILLPOINT_LIBRARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${STILLPOINT_LIBRARY_DIR})

add_library(stillpoint_common INTERFACE)
target_include_directories(stillpoint_common INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(stillpoint_common INTERFACE -Wall -Wextra)
if(STILLPOINT_ASSERTIONS)
  # LLVM's ABI follows LLVM_ENABLE_ABI_BREAKING_CHECKS and not NDEBUG, so code
  # with assertions may link to an LLVM without them. It may not call dump().
  target_compile_definitions(stillpoint_common INTERFACE STILLPOINT_ASSERTIONS)
  target_compile_options(stillpoint_common INTERFACE -UNDEBUG)
endif()

# For code that is linked into users' programs. One object without the marks of
# branch protection would switch it off for the whole program.
add_library(stillpoint_linked INTERFACE)
target_link_libraries(stillpoint_linked INTERFACE stillpoint_common)
if(LINUX)
  include(runtime/arch/${CMAKE_SYSTEM_PROCESSOR}/Flags.cmake OPTIONAL)
  target_compile_options(stillpoint_linked INTERFACE ${STILLPOINT_PROTECTION_FLAGS})
endif()

include(cmake/Layers.cmake)
add_subdirectory(lib/frametable)
add_subdirectory(runtime)
add_subdirectory(lib/ml/stdlib)

if(STILLPOINT_COMPILER)
  include(cmake/LLVM.cmake)
  if(STILLPOINT_CROSS)
    include(cmake/Cross.cmake)
  endif()
  add_subdirectory(passes)
  add_subdirectory(lib/ml)
  add_subdirectory(utils)
endif()

include(cmake/Aliases.cmake)
include(cmake/StillpointTargetSources.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Product.cmake)
  include(cmake/Install.cmake)
endif()

if(STILLPOINT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
