// The core of the runtime's API on the Boehm collector, for comparison. Objects
// have our headers, and the frametable has handlers but no roots.
#include "base/Options.h"
#include "base/os/Futex.h"
#include "base/os/System.h"
#include "walker/Raise.h"

#include <stillpoint/abi/Layout.h>
#include <stillpoint/threads.h>

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS
#include <gc/gc.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>

#include <unwind.h>

using namespace stillpoint;
using namespace stillpoint::contract;

extern "C" {
constinit thread_local StillThread still_thread{};
}

namespace {

constexpr uint64_t ListedWords = 32;
constexpr uint64_t LargestObject = uint64_t{1} << 46;

/// A list of cleared objects for each size, as Boehm's manual advises for
/// speed. They are in memory that it scans.
constinit thread_local void **FreeLists = nullptr;

std::atomic<void (*)(StillRef)> UncaughtHandler = nullptr;

/// Written only with the collector's lock held.
struct {
  uint64_t Began, Total, Longest;
} Pauses;

void timePause(GC_EventType Event) {
  if (Event == GC_EVENT_START) {
    Pauses.Began = os::nanoseconds();
  } else if (Event == GC_EVENT_END) {
    const uint64_t Length = os::nanoseconds() - Pauses.Began;
    Pauses.Total += Length;
    Pauses.Longest = std::max(Pauses.Longest, Length);
  }
}

void printPauses() {
  report("collections: %lu major", GC_get_gc_no());
  report("pauses: total %.3f ms, max %.3f ms",
         static_cast<double>(Pauses.Total) / 1e6,
         static_cast<double>(Pauses.Longest) / 1e6);
}

void startBoehm() {
  [[maybe_unused]] static const bool Started = [] {
    GC_set_all_interior_pointers(1);
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_allow_register_threads();
    if (options().Stats) {
      GC_set_on_collection_event(timePause);
      std::atexit(printPauses);
    }
    return true;
  }();
}

class Attachment {
public:
  Attachment() {
    GC_stack_base Base{};
    GC_get_stack_base(&Base);
    Registered = GC_register_my_thread(&Base) == GC_SUCCESS;
    FreeLists = static_cast<void **>(
        GC_malloc_uncollectable((ListedWords + 1) * sizeof(void *)));
    still_thread.tail_arguments =
        GC_malloc_uncollectable(STILL_MAX_TAIL_ARGUMENT_BYTES);
  }
  /// The main thread goes on to run destructors.
  ~Attachment() {
    if (!Registered)
      return;
    GC_free(static_cast<void *>(FreeLists));
    GC_free(still_thread.tail_arguments);
    GC_unregister_my_thread();
  }
  Attachment(const Attachment &) = delete;
  Attachment &operator=(const Attachment &) = delete;

private:
  bool Registered;
};

[[gnu::noinline]] void *allocateAlone(uint64_t Bytes, bool IsScanned) {
  void *Memory = IsScanned ? GC_malloc(Bytes) : GC_malloc_atomic(Bytes);
  if (!Memory)
    fatal("out of memory");
  return IsScanned ? Memory : std::memset(Memory, 0, Bytes);
}

[[gnu::always_inline]] inline StillRef allocate(Header Shape, uint64_t Bytes,
                                                bool IsScanned) {
  // Scanning a very small object costs less than the other way to allocate it.
  constexpr uint64_t AlwaysListed = 4;
  const uint64_t Words = HeaderWords + wordsFor(Bytes);
  void *Memory = nullptr;
  if (Words <= (IsScanned ? ListedWords : AlwaysListed)) [[likely]] {
    void *&List = FreeLists[Words];
    Memory = List ? List : GC_malloc_many(Words * WordBytes);
    List = Memory ? GC_NEXT(Memory) : nullptr;
  }
  if (!Memory) [[unlikely]]
    Memory = allocateAlone(Words * WordBytes, IsScanned);
  *static_cast<uint64_t *>(Memory) = Shape.bits();
  return static_cast<uint64_t *>(Memory) + HeaderWords;
}

[[gnu::always_inline]] inline uint64_t sizeOf(uint64_t Fixed, uint64_t Count,
                                              uint64_t Each) {
  uint64_t Tail = 0;
  if (__builtin_mul_overflow(Count, Each, &Tail) ||
      (Fixed | Tail) >= LargestObject) [[unlikely]]
    fatal("out of memory");
  return Fixed + Tail;
}

bool startOnStack(uint64_t Bytes, std::function<void()> Body, bool Joins) {
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  if (Bytes != 0)
    pthread_attr_setstacksize(&Attributes, Bytes);
  startBoehm();
  auto Owned = std::make_unique<std::function<void()>>(std::move(Body));
  pthread_t Thread{};
  const bool Started =
      pthread_create(
          &Thread, &Attributes,
          [](void *Erased) -> void * {
            (*std::unique_ptr<std::function<void()>>(
                static_cast<std::function<void()> *>(Erased)))();
            return nullptr;
          },
          Owned.get()) == 0;
  pthread_attr_destroy(&Attributes);
  if (!Started)
    return false;
  std::ignore = Owned.release();
  return (Joins ? pthread_join(Thread, nullptr) : pthread_detach(Thread)) == 0;
}

} // namespace

void still_register_module(const StillModule *Module) {
  if (Module->version != STILL_CONTRACT_VERSION ||
      Module->roots != STILL_ROOTS_CONSERVATIVE)
    fatal("this runtime needs all code compiled with --roots=conservative, and "
          "for contract version %u",
          unsigned{STILL_CONTRACT_VERSION});
  startBoehm();
  walker::CodeMap::add(Module->index_begin, Module->index_end);
}

void still_unregister_module(const StillModule * /*Module*/) {}

/// A thread stays managed once it has entered.
void still_enter_managed(StillEntry * /*Entry*/) {
  static thread_local const Attachment Attached;
  still_thread.managed = 1;
}
void still_leave_managed(StillEntry * /*Entry*/) {}
void still_keep_result(StillEntry * /*Entry*/, void * /*Reference*/) {}

StillRef still_alloc_tagged(uint64_t Tag, uint64_t Refs, uint64_t Bytes) {
  return allocate(Header::prefix(Tag, Refs, /*Words=*/0),
                  sizeOf(Bytes, Refs, WordBytes), Refs != 0);
}

StillRef still_alloc(uint64_t Refs, uint64_t Bytes) {
  return allocate(Header::prefix(/*Tag=*/0, Refs, /*Words=*/0),
                  sizeOf(Bytes, Refs, WordBytes), Refs != 0);
}

StillRef still_alloc_object(const StillLayout *Layout, uint64_t Tag,
                            uint64_t Count) {
  const Header Shape =
      Header::described(Tag, reinterpret_cast<uintptr_t>(Layout));
  const uint64_t Bytes =
      checkedFieldBytes(*Layout, Count).value_or(LargestObject);
  // Boehm aligns the first word, so padding before the header aligns the start.
  const uint64_t Padding = needsAlignment(*Layout) ? 1 : 0;
  auto *Start = static_cast<uint64_t *>(allocate(
                    Header::filler(), sizeOf(Bytes, Padding, WordBytes),
                    mayHoldReferences(*Layout))) +
                Padding;
  *(Start - HeaderWords) = Shape.bits();
  setElementCount(*Layout, reinterpret_cast<uintptr_t>(Start), Count);
  return Start;
}

StillRef still_alloc_fixed(const StillLayout *Layout, uint64_t Tag,
                           uint64_t Count) {
  return still_alloc_object(Layout, Tag, Count);
}

uint64_t still_identity_hash(StillRef Object) {
  return reinterpret_cast<uintptr_t>(Object) / WordBytes;
}

void still_collect() { GC_gcollect(); }
void still_collect_minor() { GC_gcollect(); }

void stillpoint::still_on_raise(void *Exception, RaiseState *Caller) {
  still_thread.exception = Exception;
  walker::RegisterHomes Homes{};
  if (walker::findHandler(
          {*Caller, Homes},
          [](const walker::Cursor &At) { return At.describe(); }, *Caller))
    return;
  if (auto *Handler = UncaughtHandler.exchange(nullptr))
    Handler(Exception);
  fatal("uncaught exception");
}

void still_on_uncaught(void (*Handler)(StillRef)) { UncaughtHandler = Handler; }

/// still_raise reads handlers from the frametable, and other exceptions pass.
extern "C" int still_personality() { return _URC_CONTINUE_UNWIND; }

int still_spawn(void (*Body)(void *), void *Argument, uint64_t StackBytes) {
  return startOnStack(StackBytes, [=] { Body(Argument); }, /*Joins=*/false);
}

/// Boehm scans one stack for each thread, so this takes a thread of its own.
void still_run_on_stack(uint64_t Bytes, void (*Body)(void *), void *Argument) {
  if (!startOnStack(Bytes, [=] { Body(Argument); }, /*Joins=*/true))
    fatal("cannot make a stack of %lu bytes", Bytes);
}

uint32_t still_usable_cores() { return os::usableCores(); }

void still_wait(void *Word32, uint32_t Expected) {
  os::futexWait(*static_cast<os::FutexWord *>(Word32), Expected);
}

void still_wake(void *Word32, uint32_t All) {
  (All ? os::futexWakeAll
       : os::futexWakeOne)(*static_cast<os::FutexWord *>(Word32));
}
