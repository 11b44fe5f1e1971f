// References that the C and C++ libraries move, keep or hand to another thread.
// RUN: %stress-test
// PLATFORMS: all

#include "Inputs/check.h"

#include <csetjmp>
#include <pthread.h>
#include <string>
#include <variant>

namespace {

struct Collects {
  ~Collects() { collect(); }
};

struct Failure {
  Ref Cause;
};

void thrownReference() {
  try {
    Collects OnTheWay;
    throw Failure{box(1)};
  } catch (const Failure &Caught) {
    collect();
    EXPECT(Caught.Cause->value == 1);
  }
}

void *expectTwo(void *Argument) {
  collect();
  EXPECT(((Ref)Argument)->value == 2);
  return nullptr;
}

void threadArgument() {
  pthread_t Threads[4];
  for (pthread_t &Thread : Threads) {
    pthread_create(&Thread, nullptr, expectTwo, (void *)box(2));
    collect();
  }
  for (pthread_t Thread : Threads)
    pthread_join(Thread, nullptr);
}

struct Entry {
  int64_t Key;
  Ref Value;
};

int compareKeys(const void *A, const void *B) {
  collect();
  return static_cast<const Entry *>(A)->Key -
         static_cast<const Entry *>(B)->Key;
}

void sortThatReadsNoReference() {
  Entry Entries[10];
  for (int I = 0; I < 10; ++I)
    Entries[I] = {I * 7 % 10, box(I * 7 % 10)};
  qsort(Entries, 10, sizeof(Entry), compareKeys);
  for (Entry &Each : Entries)
    EXPECT(Each.Value->value == Each.Key);
}

void sortThatIsLeftByAJump() {
  Entry Entries[3] = {{2, box(2)}, {1, box(1)}, {0, box(0)}};
  static jmp_buf Outside;
  if (setjmp(Outside) == 0)
    qsort(Entries, 3, sizeof(Entry),
          [](const void *, const void *) -> int { longjmp(Outside, 1); });
  StillStats Before, After;
  still_get_stats(&Before);
  collect();
  still_get_stats(&After);
  EXPECT(After.pauses > Before.pauses);
  for (Entry &Each : Entries)
    EXPECT(Each.Value->value == Each.Key);
}

[[gnu::noinline]] std::variant<int64_t, Ref> either() { return box(3); }

void variantResult() {
  auto Made = either();
  collect();
  auto Copy = Made;
  EXPECT((*std::get_if<Ref>(&Copy))->value == 3);
}

/// The runtime instantiates these too, and must keep its own.
void sharedTemplates() {
  std::string Text = "longer than what fits in the string itself";
  EXPECT((Text + "!").back() == '!');
}

} // namespace

int main(int argc, char **argv) {
  CASE(thrownReference);
  CASE(threadArgument);
  CASE(sortThatReadsNoReference);
  CASE(sortThatIsLeftByAJump);
  CASE(variantResult);
  CASE(sharedTemplates);
}
