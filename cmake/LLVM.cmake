find_package(LLVM 22.1 QUIET CONFIG HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND)
  list(REMOVE_DUPLICATES LLVM_CONSIDERED_VERSIONS)
  list(JOIN LLVM_CONSIDERED_VERSIONS ", " others)
  if(NOT others)
    set(others none)
  endif()
  message(FATAL_ERROR "Stillpoint needs LLVM 22.1; versions found: ${others}. "
    "Install llvm-22-dev and clang-22, or set LLVM_DIR. "
    "-DSTILLPOINT_COMPILER=OFF builds the runtime alone, without LLVM.")
endif()

# Headers only: a plugin takes LLVM's symbols from the tool that loads it.
# Programs also link the `LLVM` target.
add_library(stillpoint_llvm INTERFACE)
target_include_directories(stillpoint_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(stillpoint_llvm INTERFACE stillpoint_common)
# The time goes to LLVM's own code, and -O1 builds much sooner.
target_compile_options(stillpoint_llvm INTERFACE
  -fno-exceptions $<$<CONFIG:Release>:-O1> $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
