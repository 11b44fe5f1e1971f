# Uses no LLVM: the runtime links it too.
add_library(stillpoint_frametable OBJECT Encoding.cpp)
target_link_libraries(stillpoint_frametable PUBLIC stillpoint_common)
