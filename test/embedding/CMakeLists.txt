add_executable(redefine ${PROJECT_SOURCE_DIR}/examples/jit/Redefine.cpp)
add_executable(lazy-jit Inputs/LazyJIT.cpp)
add_executable(two-levels Inputs/TwoLevels.cpp)
foreach(host redefine lazy-jit two-levels)
  target_link_libraries(${host} PRIVATE stillpoint_llvm StillpointPasses LLVM)
  # Only the code that it makes calls the runtime.
  target_link_libraries(${host} PRIVATE -Wl,--no-as-needed stillpoint_shared)
endforeach()
