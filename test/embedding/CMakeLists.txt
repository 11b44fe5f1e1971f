add_executable(redefine ${PROJECT_SOURCE_DIR}/examples/jit/Redefine.cpp)
target_link_libraries(redefine PRIVATE stillpoint_llvm StillpointPasses LLVM)
# Only the code that it makes calls the runtime.
target_link_libraries(redefine PRIVATE -Wl,--no-as-needed stillpoint_shared)
