# The front end again, instrumented. Built only on request; see docs/ml.md.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/ml/*.cpp)
list(FILTER sources EXCLUDE REGEX "/lib/ml/stdlib/")
add_executable(ml-fuzzer EXCLUDE_FROM_ALL Inputs/Fuzz.cpp ${sources})
add_dependencies(ml-fuzzer stillpoint_mlc)
set(sanitizers -fsanitize=fuzzer,undefined -fno-sanitize=vptr,function
  -fno-sanitize-recover=all)
target_compile_options(ml-fuzzer PRIVATE ${sanitizers} -UNDEBUG -D_GLIBCXX_ASSERTIONS)
target_link_options(ml-fuzzer PRIVATE ${sanitizers})
target_include_directories(ml-fuzzer PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/ml ${PROJECT_BINARY_DIR}/lib/ml)
target_link_libraries(ml-fuzzer PRIVATE stillpoint_llvm LLVM)
set_target_properties(ml-fuzzer PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
