find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

# Headers only: a plugin takes LLVM's symbols from the tool that loads it.
# Programs also link the `LLVM` target.
add_library(stillpoint_llvm INTERFACE)
target_include_directories(stillpoint_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(stillpoint_llvm INTERFACE stillpoint_common)
# The time goes to LLVM's own code, and -O1 builds much sooner.
target_compile_options(stillpoint_llvm INTERFACE
  -fno-exceptions $<$<CONFIG:Release>:-O1> $<$<NOT:$<BOOL:${LLVM_ENABLE_RTTI}>>:-fno-rtti>)
