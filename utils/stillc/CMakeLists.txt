add_executable(stillc Build.cpp Main.cpp ML.cpp Options.cpp System.cpp Toolchain.cpp)
target_link_libraries(stillc PRIVATE stillpoint_llvm LLVM)
target_compile_definitions(stillc PRIVATE
  STILLPOINT_VERSION="${PROJECT_VERSION}"
  STILLPOINT_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
if(TARGET stillpoint_mlc)
  target_link_libraries(stillc PRIVATE stillpoint_mlc)
  target_compile_definitions(stillc PRIVATE STILLPOINT_HAS_ML)
endif()
