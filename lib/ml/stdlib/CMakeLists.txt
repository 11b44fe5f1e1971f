# The native half of the ML library. It holds no references across a call of the
# runtime, so one build serves every way of finding roots.
add_library(stillpoint_ml STATIC Channel.cpp Cnc.cpp Numerals.cpp Process.cpp)
target_link_libraries(stillpoint_ml PRIVATE stillpoint_linked)
# For arch/Processor.h alone.
target_include_directories(stillpoint_ml PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_compile_options(stillpoint_ml PRIVATE -ffunction-sections)
# Only a program that uses Cnc links the task library.
set_source_files_properties(Cnc.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
