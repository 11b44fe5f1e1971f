// How the workers of a trace share its work, and agree that it is done.
//
// Each works from a private stack, with no synchronisation. It moves the older
// half to its deque, as one packet, when the stack fills or another is idle.
#ifndef STILLPOINT_RUNTIME_TRACE_WORKPOOL_H
#define STILLPOINT_RUNTIME_TRACE_WORKPOOL_H

#include "base/Assert.h"
#include "base/sync/Event.h"
#include "base/sync/WorkDeque.h"
#include "heap/Words.h"

#include <algorithm>
#include <array>
#include <vector>

namespace stillpoint::gc {

template <typename Item> class WorkStack;

template <typename Item> class WorkPool {
public:
  using Packet = OwnVector<Item>;

  explicit WorkPool(unsigned Workers) : Deques(Workers) {}

  /// The answer is exact while no worker is active.
  bool hasPackets() const {
    return std::ranges::any_of(Deques,
                               [](const auto &Each) { return !Each.empty(); });
  }

  /// Each worker of a parallel phase starts with this.
  void join() { Busy.fetch_add(1); }

  /// For a worker that has no work. Returns true, joined again, when there may
  /// be more; or false when all have run out or left.
  ///
  /// A worker goes idle only with an empty deque, and only a busy one fills its
  /// own. So no work is left once none is busy.
  bool awaitWork(WaitStatistics &Statistics) {
    if (Busy.fetch_sub(1) == 1) {
      Changed.notifyAll();
      return false;
    }
    Idle.fetch_add(1, std::memory_order_relaxed);
    auto IsOver = [&] { return Busy.load() == 0 || Closed.load(); };
    Changed.await([&] { return IsOver() || hasPackets(); }, Statistics);
    Idle.fetch_sub(1, std::memory_order_relaxed);
    if (IsOver())
      return false;
    join();
    return true;
  }

  /// For a worker that stops early. The others stop when they next run out.
  void leaveEarly() {
    Closed.store(true);
    Busy.fetch_sub(1);
    Changed.notifyAll();
  }

  /// Follows a parallel phase.
  void reset() {
    STILL_ASSERT(Busy.load() == 0, "every worker must have left");
    Closed.store(false, std::memory_order_relaxed);
  }

private:
  friend class WorkStack<Item>;

  /// Each worker has one. It orders the items of the packets that it holds.
  std::vector<WorkDeque<Packet *>> Deques;
  alignas(CacheLineBytes) std::atomic<unsigned> Busy = 0;
  std::atomic<unsigned> Idle = 0;
  std::atomic<bool> Closed = false;
  Event Changed;
};

template <typename Item> class WorkStack {
public:
  using Packet = typename WorkPool<Item>::Packet;

  static constexpr size_t Capacity = 2048;
  /// How many items may be written at Top while it is not above limit().
  static constexpr size_t Slack = Header::MaskFields + 8;

  WorkStack(WorkPool<Item> &Pool, unsigned Number)
      : Pool(Pool), Number(Number) {}

  Item *bottom() { return Items.data(); }
  Item *limit() { return Items.data() + Capacity - Slack; }
  bool empty() const { return Top == Items.data(); }
  size_t size() const { return Top - Items.data(); }

  void push(Item Pushed) {
    makeRoom();
    *Top++ = Pushed;
  }
  void makeRoom() {
    if (Top >= limit()) [[unlikely]]
      spill(size() / 2);
  }
  void shareIfWanted() {
    if (Pool.Idle.load(std::memory_order_relaxed) != 0 && size() > 1 &&
        Pool.Deques[Number].empty())
      spill(size() / 2);
  }
  void spillAll() {
    if (!empty())
      spill(size());
  }

  void adopt(Packet Work) {
    STILL_ASSERT(Work.size() <= Capacity, "a packet must fit on a stack");
    Pool.Deques[Number].push(new Packet(std::move(Work)));
    Pool.Changed.notifyOne();
  }

  /// Fills the stack with a packet of its own or another's, if there is any.
  [[gnu::noinline]] bool refill() {
    STILL_ASSERT(empty(), "only an empty stack may be refilled");
    std::optional<Packet *> Found = Pool.Deques[Number].pop();
    for (size_t I = 1; !Found && I < Pool.Deques.size(); ++I)
      Found = Pool.Deques[(Number + I) % Pool.Deques.size()].steal();
    if (!Found)
      return false;
    Top = std::ranges::copy(**Found, bottom()).out;
    delete *Found;
    return true;
  }

private:
  [[gnu::noinline]] void spill(size_t Count) {
    adopt({bottom(), bottom() + Count});
    Top = std::copy(bottom() + Count, Top, bottom());
  }

  WorkPool<Item> &Pool;
  unsigned Number;
  std::array<Item, Capacity> Items;

public:
  /// Hot loops keep this in a register, and write it back.
  Item *Top = Items.data();
};

} // namespace stillpoint::gc

#endif
