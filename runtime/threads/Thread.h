// A thread that has run managed code. World.cpp tells the protocol.
#ifndef STILLPOINT_RUNTIME_THREADS_THREAD_H
#define STILLPOINT_RUNTIME_THREADS_THREAD_H

#include "base/Assert.h"
#include "base/sync/FunctionRef.h"
#include "modules/Modules.h"
#include "stacks/Stack.h"
#include "threads/Collector.h"
#include "threads/NoSafepoint.h"

#include <stillpoint/contract.h>

#include <array>
#include <atomic>
#include <string>

namespace stillpoint {

/// Lives in the thread-local `still_thread`, so it starts as all zeros. Unless
/// a member says otherwise it belongs to the thread while that is running, and
/// to the collector while the world is stopped.
class Thread : public StillThread {
public:
  enum class Status : uint8_t {
    Detached,
    Running, ///< May touch the heap; a stop waits for it.
    Native,  ///< Leaves the heap alone, and returns with no fence.
    Parked,  ///< Leaves the heap alone, and returns with a fence.
  };

  constexpr Thread() : StillThread{} {}

  /// The caller's, attached or not. Code that may move to another thread, by
  /// switching stacks, must not let the compiler reuse the answer.
  static Thread &current();

  bool isAttached() const { return Current != nullptr; }
  bool isRunning() const {
    return State.load(std::memory_order_relaxed) == Status::Running;
  }
  bool isWaiting() const { return Waiting.load(std::memory_order_relaxed); }
  uint64_t id() const { return Id; }
  Mutator *mutator() const { return Allocator; }
  Stack &stack() const { return *Current; }
  const ThreadLocalRoots &threadLocals() const { return Owned->Locals; }
  /// The report of an overflow of the present stack.
  std::string describeOverflow() const;

  /// The end of the allocation buffer. `limit` itself is zero while a stop is
  /// requested, so only setAllocationLimit may write it.
  uintptr_t allocationLimit() const { return AllocationLimit; }
  void setAllocationLimit(uintptr_t Limit);

  /// Copies the two limits to where compiled code reads them.
  void publishLimits();

  /// Makes the calling thread's next poll call pollMutator. Not a safepoint.
  void requestPoll() {
    PollRequested = true;
    publishLimits();
  }
  /// Calls it now, if that was requested.
  void answerPollRequest();

  /// Whether a stop is waiting for this thread.
  bool stopRequested() const {
    return Attention.load(std::memory_order_relaxed) & Stopped;
  }

  /// Lets a requested stop happen. References that are not roots go stale.
  void safepoint() {
    STILL_ASSERT(isRunning(), "only a running thread reaches a safepoint");
    NoSafepointScope::assertAbsent();
    if (stopRequested())
      park();
  }

  /// Runs \p Wait, which leaves the heap alone, without delaying any stop or
  /// being woken by one. A safepoint.
  void blocking(FunctionRef<void()> Wait);

  /// Makes \p Next the stack that this thread runs on, and leaves the present
  /// one suspended. Call it from the runtime, running, just before the switch
  /// itself. If the present stack may have cooperative frames, spill the
  /// callee-saved registers to it and tell Stack::setTop before any safepoint.
  void switchStack(Stack &Next);

  /// The innermost link of the present stack.
  Link *link() const { return reinterpret_cast<Link *>(transition); }
  void setLink(Link *Innermost) {
    transition = reinterpret_cast<StillTransition *>(Innermost);
  }

  /// Goes back to the native code that made \p Entry.
  void leaveEntry(const Link &Entry) {
    STILL_ASSERT(Entry.isEntry(), "managed code is left through its entry");
    managed = 0;
    setLink(Entry.Previous);
    if (Entry.kind() == Link::EntryFromNative)
      stopRunning();
  }

  /// From Running to Native, and from any other status to Running.
  void stopRunning() {
    STILL_ASSERT(isRunning(), "only a running thread stops running");
    State.store(Status::Native, std::memory_order_release);
    if (needsAttention()) [[unlikely]]
      tellLeader();
  }
  void startRunning() {
    STILL_ASSERT(isAttached() && !isRunning(),
                 "only an attached, idle thread starts running");
    State.store(Status::Running, std::memory_order_relaxed);
    if (needsAttention()) [[unlikely]]
      resume();
  }

  void attachOrStart() {
    if (isAttached()) [[likely]]
      startRunning();
    else
      attach();
  }

  /// Spills the caller's registers to the stack, where cooperative frames need
  /// them to be found, and runs \p Body.
  void withRegistersSpilled(FunctionRef<void()> Body);

private:
  friend class World;

  enum AttentionBits : uint8_t {
    /// Set by a stop. It stays until the thread next runs.
    Stopped = 1,
    /// The system cannot fence other threads, so each must fence itself.
    MustFence = 2,
  };

  /// The light half of a fence whose heavy half is os::fenceAllThreads.
  bool needsAttention() const {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return Attention.load(std::memory_order_relaxed) != 0;
  }

  /// Leaves in the present stack what a scan of it needs.
  void saveStack();

  void attach();
  void enlist();
  void delist();
  void park();
  void resume();
  void tellLeader();
  void interrupt();
  void release();
  static void onExit(void *Self);

  /// Written by the thread, read by a stop's leader.
  std::atomic<Status> State{};
  /// Set by a stop's leader, cleared by the thread.
  std::atomic<uint8_t> Attention{};
  /// It is inside the protocol's wait, where only a signal handler can find it.
  std::atomic<bool> Waiting{};
  bool PollRequested{};
  uint32_t IndexInWorld{};
  /// In the list of threads that have run since the last stop.
  Thread *NextActive{};
  uintptr_t AllocationLimit{};
  Stack *Current{};
  Mutator *Allocator{};
  uint64_t Id{};
  struct Resources {
    explicit Resources(os::StackBounds Bounds) : Own(Bounds) {}
    Stack Own;
    ThreadLocalRoots Locals;
    void *FaultStack = os::addFaultStack();
    alignas(64) std::array<char, STILL_MAX_TAIL_ARGUMENT_BYTES> TailArguments;
  };
  Resources *Owned{};
};

// The symbol is declared under another type, and name, for compiled code.
extern constinit thread_local Thread ThisThread __asm__(STILLPOINT_SYMBOL_PREFIX
                                                        "still_thread");

inline Thread &Thread::current() { return ThisThread; }

/// With the world stopped. Each has its address, and may come twice.
inline void visitThreadLocals(const Thread &Owner,
                              FunctionRef<void(const StillGlobal &)> Visit) {
  Owner.threadLocals().visit(Visit);
}

/// Opens each function of the API that touches the heap. Native code can call
/// those from any thread; this attaches it and makes it run. From managed or
/// cooperative code, or the runtime, it costs one test.
class RuntimeScope {
public:
  RuntimeScope() : WasRunning(Thread::current().isRunning()) {
    if (!WasRunning) [[unlikely]]
      enter();
  }
  ~RuntimeScope() {
    if (!WasRunning) [[unlikely]]
      leave();
  }
  RuntimeScope(const RuntimeScope &) = delete;
  RuntimeScope &operator=(const RuntimeScope &) = delete;

  /// Passes on the function's result. For a caller that goes back to native
  /// code it is pinned, as a callback's result is.
  void *result(void *Reference) const {
    if (!WasRunning) [[unlikely]]
      keep(Reference);
    return Reference;
  }

private:
  static void enter();
  static void leave();
  static void keep(void *Reference);

  bool WasRunning;
};

} // namespace stillpoint

#endif
