// The runtime tells a damaged record from one of another version.
// RUN: clang -I%include %s %build/lib/libstillpoint_walker.a -lstdc++ -o %t
// RUN: not %run %t 2>&1 | FileCheck %s
// CHECK: cannot read the frametable record at {{.*}}: it is malformed
#include <stillpoint/contract.h>
#include <stillpoint/walker.h>

// Version 1, and a frame size that is longer than any number.
static const char record[] = "\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
static StillIndexEntry entry;

static void *walk(uint64_t unused, StillFrames *frames) {
  StillRootVisitor visitor = {0};
  still_walk_frames(frames, &visitor);
  return 0;
}

int main(void) {
  entry.function = (char *)main - (char *)&entry.function;
  entry.record = record - (char *)&entry.record;
  StillModule module = {STILL_CONTRACT_VERSION, 0, 0, &entry, &entry + 1};
  still_register_module(&module);
  still_call_with_frames(0, walk);
}
