// How the workers of a trace share its work, and agree that it is done.
//
// Each works from a private stack, with no synchronisation. It moves the older
// half to its deque, as one packet, when the stack fills or another is idle.
#ifndef STILLPOINT_RUNTIME_TRACE_WORKPOOL_H
#define STILLPOINT_RUNTIME_TRACE_WORKPOOL_H

#include "base/sync/Event.h"
#include "base/sync/WorkDeque.h"
#include "heap/Object.h"

#include <array>
#include <vector>

namespace stillpoint::heap {

class WorkPool {
public:
  using Packet = std::vector<Word>;
  /// The most that a packet may hold, if it is not from a stack.
  static constexpr size_t PacketItems = 1024;

  explicit WorkPool(unsigned Workers) : Lanes(Workers) {}

  /// Exact while no worker is active.
  bool hasPackets() const;

  /// Each worker of a parallel phase starts with this.
  void join() { Busy.fetch_add(1); }
  /// For one that has no work. Returns true, joined again, when there may be
  /// more; or false when all have run out or left.
  bool awaitWork(WaitStatistics &Statistics);
  /// For one that stops early. The others stop when they next run out.
  void leaveEarly();
  /// After the phase.
  void reset() { Closed.store(false, std::memory_order_relaxed); }

private:
  friend class WorkStack;

  /// A packet's items are ordered by its deque.
  std::vector<WorkDeque<Packet *>> Lanes;
  alignas(CacheLineBytes) std::atomic<unsigned> Busy = 0;
  std::atomic<unsigned> Idle = 0;
  std::atomic<bool> Closed = false;
  Event Changed;
};

class WorkStack {
public:
  /// How many items may be written at Top while it is not above limit().
  static constexpr size_t Slack = MaskFields + 8;

  WorkStack(WorkPool &Pool, unsigned Lane) : Pool(Pool), Lane(Lane) {}

  Word *bottom() { return Items.data(); }
  Word *limit() { return Items.data() + Items.size() - Slack; }
  bool empty() const { return Top == Items.data(); }

  void push(Word Item) {
    makeRoom();
    *Top++ = Item;
  }
  void makeRoom() {
    if (Top >= limit()) [[unlikely]]
      spill((Top - bottom()) / 2);
  }
  void shareIfWanted() {
    if (Pool.Idle.load(std::memory_order_relaxed) != 0 && Top - bottom() > 1 &&
        Pool.Lanes[Lane].empty())
      spill((Top - bottom()) / 2);
  }
  void spillAll() {
    if (!empty())
      spill(Top - bottom());
  }
  void adopt(WorkPool::Packet Work);
  /// Fills an empty stack with a packet of its own or another's, if any.
  bool refill();

private:
  void spill(size_t Count);

  WorkPool &Pool;
  unsigned Lane;
  std::array<Word, 2 * WorkPool::PacketItems> Items;

public:
  /// Hot loops keep this in a register, and write it back.
  Word *Top = Items.data();
};

} // namespace stillpoint::heap

#endif
