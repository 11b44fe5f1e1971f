add_executable(still-measure Main.cpp)
target_link_libraries(still-measure PRIVATE stillpoint_common)
target_link_options(still-measure PRIVATE LINKER:--as-needed)
set_target_properties(still-measure PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
