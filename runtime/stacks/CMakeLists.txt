target_sources(stillpoint_objects PRIVATE
  Backtrace.cpp Stack.cpp StackScan.cpp Watermark.cpp)
