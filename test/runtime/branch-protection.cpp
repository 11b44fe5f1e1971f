// Managed code and the runtime run where the processor checks each indirect
// branch and signs return addresses. They are in a library with no start files,
// because Debian's are not marked and would switch the checks off.
//
// clang-format off
// PLATFORMS: aarch64
// DEFINE: %{library} = %stillc -mbranch-protection=standard -shared -nostartfiles \
// DEFINE:   --runtime=%build/lib/stillpoint/aarch64-linux-gnu/libstillpoint.a \
// DEFINE:   -Wl,-z,now %s %S/Inputs/raise-through.ll -o %t.so
// DEFINE: %{run} = env QEMU_CPU=max,pauth-impdef=on %run
// RUN: %{library} -O0
// RUN: clang --target=aarch64-linux-gnu -fuse-ld=lld %t.so -o %t
// RUN: %{run} %t | FileCheck %s
// RUN: %{library} -O2 && %{run} %t | FileCheck %s
//
// The checks are really on: a call that skips its target's landing pad dies.
// RUN: ! %{run} %t skip
// clang-format on
#include <stillpoint/gc.h>

#include <stillpoint/fibers.h>
#include <stillpoint/threads.h>

#include <cstdint>
#include <cstdio>

extern "C" {
// The start files would define this.
[[gnu::visibility("hidden")]] void *__dso_handle = &__dso_handle;
/// Calls Body, and returns 1 if that raises.
int raises(void (*Body)());
}

namespace {

using Box = long STILL_GC *;
Box volatile Last;

/// Deep enough for the collection to leave watermarks, which are passed again
/// in whichever way AtBottom leaves.
[[gnu::noinline]] long descend(long Depth, void (*AtBottom)()) {
  auto Own = (Box)still_alloc(0, sizeof(long));
  *Own = Depth;
  Last = Own;
  if (Depth == 0) {
    still_collect_minor();
    AtBottom();
    return 0;
  }
  const long Rest = descend(Depth - 1, AtBottom);
  return Rest + *Own;
}

/// Each frame has a handler, so a marked frame has one too.
[[gnu::noinline]] void rethrowFrom(long Depth) {
  try {
    if (Depth == 0) {
      still_collect_minor();
      throw 0L;
    }
    rethrowFrom(Depth - 1);
  } catch (long Count) {
    throw Count + 1;
  }
}

StillRef fiberBody(StillRef, StillRef) {
  std::printf("fiber %ld\n",
              descend(100, [] { still_fiber_suspend(nullptr); }));
  return nullptr;
}

} // namespace

int main(int Count, char **) {
  if (Count > 1) {
    auto Address = reinterpret_cast<uintptr_t>(&still_usable_cores);
    reinterpret_cast<void (*)()>(Address + 4)();
    return 0;
  }
  // CHECK: returned 20100
  std::printf("returned %ld\n", descend(200, [] {}));

  // CHECK: raised 1
  std::printf("raised %d\n",
              raises([] { descend(200, [] { still_raise(nullptr); }); }));

  // CHECK: caught 101
  try {
    rethrowFrom(100);
  } catch (long Handlers) {
    std::printf("caught %ld\n", Handlers);
  }

  // CHECK: fiber 5050
  StillFiber *Fiber = still_fiber_create(fiberBody, nullptr, 0);
  while (!still_fiber_finished(Fiber))
    still_fiber_resume(Fiber, nullptr);
}
