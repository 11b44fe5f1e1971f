add_unit_test(collector
  SOURCES ControlGroupTest.cpp EdgeTest.cpp Faults.cpp Harness.cpp InvariantsTest.cpp MemoryTest.cpp Model.cpp
    ModelTest.cpp ObjectsTest.cpp OptionsTest.cpp SlicesTest.cpp ThreadsTest.cpp
    WeakTest.cpp
  LIBRARIES -Wl,--wrap=mprotect,--wrap=syscall,--wrap=pthread_create
  VARIANTS plain sanitized)

# Not part of the suite: see docs/testing.md.
add_executable(soak EXCLUDE_FROM_ALL Model.cpp Soak.cpp)
target_link_libraries(soak PRIVATE stillpoint_internal stillpoint)
