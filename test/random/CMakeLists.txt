add_library(random-harness STATIC Inputs/Harness.cpp)
add_library(random-never-collect STATIC Inputs/NeverCollect.cpp)
target_link_libraries(random-harness PRIVATE stillpoint_common)
target_link_libraries(random-never-collect PRIVATE stillpoint_common)
