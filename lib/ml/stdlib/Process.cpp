// The program's start and end, its surroundings, and the threads of domains.
#include "Primitives.h"
#include "arch/Processor.h"

#include <stillpoint/threads.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <span>

using namespace stillpoint::ml;

namespace {

/// OCaml's limit too. Only the pages that a program reaches take memory.
constexpr uint64_t StackBytes = uint64_t(1) << 30;

/// Written before any ML code runs.
std::span<char *> Arguments;
thread_local int64_t DomainId = 0;

} // namespace

extern "C" {

int64_t ml_argument_count() { return Arguments.size(); }
int64_t ml_argument(int64_t Index) { return toInt(Arguments[Index]); }
int64_t ml_getenv(Text *Name) { return toInt(getenv(Name->data())); }
double ml_cpu_seconds() { return double(clock()) / CLOCKS_PER_SEC; }
void ml_exit(int64_t Status) { exit(Status); }

int64_t ml_core_count() { return still_usable_cores(); }
int64_t ml_domain_id() { return DomainId; }
void ml_set_domain_id(int64_t Id) { DomainId = Id; }

void ml_relax() { stillpoint::arch::relax(); }

int64_t ml_start_domain(void (*Body)(void *), int64_t Id) {
  return still_spawn(Body, fromInt<void>(Id), StackBytes);
}

/// The `main` that the compiler emits calls this, with the program's code.
int ml_start(int Count, char **Words, void (*Program)()) {
  Arguments = {Words, size_t(Count)};
  // As in OCaml, output waits for a flush, even on a terminal.
  static char Buffers[2][1 << 16];
  setvbuf(stdout, Buffers[0], _IOFBF, sizeof Buffers[0]);
  setvbuf(stderr, Buffers[1], _IOFBF, sizeof Buffers[1]);
  still_run_on_stack(
      StackBytes, [](void *Erased) { (*static_cast<void (**)()>(Erased))(); },
      static_cast<void *>(&Program));
  return 0;
}

} // extern "C"
