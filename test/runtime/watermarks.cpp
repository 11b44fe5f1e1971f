// Every way of leaving frames works after collections have marked them.
// RUN: for level in -O0 -O2; do %stillc $level %s -o %t && \
// RUN:   env STILL_OPTIONS=verify=1 %run %t || exit 1; done
#include <stillpoint/gc.h>

#include <csetjmp>
#include <cstdlib>
#include <pthread.h>

namespace {

using Box = long STILL_GC *;
constexpr long Depth = 3000;

long Unwound = 0;
std::jmp_buf Target;

Box box(long Value) {
  auto *Result = static_cast<Box>(still_alloc(0, sizeof(long)));
  *Result = Value;
  return Result;
}

void expect(bool Condition) {
  if (!Condition)
    std::abort();
}

struct Counted {
  ~Counted() { Unwound += *Held; }
  Box Held;
};

[[gnu::noinline]] void descend(long Left, void (*Leave)()) {
  Box Held = box(Left);
  if (Left == 0) {
    still_collect_minor();
    still_collect_minor();
    Leave();
  } else {
    descend(Left - 1, Leave);
  }
  expect(*Held == Left);
}

void throwThroughMarks() {
  try {
    const Counted Outer{box(1)};
    descend(Depth, [] { throw 7; });
  } catch (int Thrown) {
    Unwound += Thrown;
  }
}

void *exitThroughMarks(void * /*Unused*/) {
  const Counted Outer{box(100)};
  descend(Depth, [] { pthread_exit(nullptr); });
  return nullptr;
}

} // namespace

int main() {
  Box Kept = box(42);
  throwThroughMarks();
  if (setjmp(Target) == 0)
    descend(Depth, [] { std::longjmp(Target, 1); });
  pthread_t Thread{};
  pthread_create(&Thread, nullptr, exitThroughMarks, nullptr);
  pthread_join(Thread, nullptr);
  descend(Depth, [] {});
  expect(*Kept == 42 && Unwound == 108);
}
