// Runs a module's random programs on several threads and prints their results.
// Also the native code that they call.

#include <stillpoint/native.h>

#include <cinttypes>
#include <cstdio>
#include <cxxabi.h>
#include <pthread.h>

struct Program {
  uint64_t Seed;
  uint64_t (*Run)();
};

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

extern const Program Programs[];
extern const uint64_t ProgramCount;

void observe(uint64_t *Sum, uint64_t Value) {
  *Sum = ((*Sum << 7 | *Sum >> 57) + Value + 1) * 0x9e3779b97f4a7c15;
}

void call_back(void (*Function)(void *), void *Argument) {
  Function(Argument);
  asm volatile(""); // Keeps this frame on the stack.
}

void call_on_new_thread(void *(*Function)(void *), void *Argument) {
  pthread_t Thread;
  pthread_create(&Thread, nullptr, Function, Argument);
  pthread_join(Thread, nullptr);
}

void scramble_bytes(uint64_t *Words, void (*Collect)()) {
  Collect();
  observe(&Words[0], Words[1]);
}

void throw_number(uint64_t Number) { throw Number; }

uint64_t catch_number(void *Exception) {
  uint64_t Number = *static_cast<uint64_t *>(abi::__cxa_begin_catch(Exception));
  abi::__cxa_end_catch();
  return Number;
}

StillRef native_node(StillRef First, StillRef Second) {
  auto *Node = static_cast<StillRef *>(still_alloc(2, 16));
  still_store(&Node[0], First);
  still_collect_minor();
  still_store(&Node[1], Second);
  return Node;
}
}
// NOLINTEND(readability-identifier-naming)

static void *runPrograms(void *Counter) {
  auto *Next = static_cast<uint64_t *>(Counter);
  for (uint64_t I;
       (I = __atomic_fetch_add(Next, 1, __ATOMIC_RELAXED)) < ProgramCount;)
    std::printf("%" PRIu64 " %016" PRIx64 "\n", Programs[I].Seed,
                Programs[I].Run());
  return nullptr;
}

int main() {
  uint64_t Next = 0;
  pthread_t Threads[2];
  for (pthread_t &Thread : Threads)
    pthread_create(&Thread, nullptr, runPrograms, &Next);
  runPrograms(&Next);
  for (pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}
