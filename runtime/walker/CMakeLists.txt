target_sources(stillpoint_objects PRIVATE CodeMap.cpp Cursor.cpp Raise.S)

# The walker alone, for other collectors.
add_library(stillpoint_walker STATIC Capture.S CodeMap.cpp Cursor.cpp Library.cpp
  ../base/os/Report.cpp $<TARGET_OBJECTS:stillpoint_frametable>)
target_link_libraries(stillpoint_walker
  PRIVATE $<BUILD_INTERFACE:stillpoint_internal> PUBLIC Threads::Threads)
target_include_directories(stillpoint_walker PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
