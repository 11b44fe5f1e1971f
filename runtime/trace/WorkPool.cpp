#include "trace/WorkPool.h"

namespace stillpoint::heap {

bool WorkPool::hasPackets() const {
  return std::ranges::any_of(Lanes,
                             [](const auto &Lane) { return !Lane.empty(); });
}

// A worker goes idle only with an empty deque, and only a busy one fills its
// own. So no work is left once none is busy.
bool WorkPool::awaitWork(WaitStatistics &Statistics) {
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

void WorkPool::leaveEarly() {
  Closed.store(true);
  Busy.fetch_sub(1);
  Changed.notifyAll();
}

void WorkStack::adopt(WorkPool::Packet Work) {
  Pool.Lanes[Lane].push(new WorkPool::Packet(std::move(Work)));
  Pool.Changed.notifyOne();
}

void WorkStack::spill(size_t Count) {
  adopt({bottom(), bottom() + Count});
  Top = std::copy(bottom() + Count, Top, bottom());
}

bool WorkStack::refill() {
  std::optional<WorkPool::Packet *> Found = Pool.Lanes[Lane].pop();
  for (size_t I = 1; !Found && I < Pool.Lanes.size(); ++I)
    Found = Pool.Lanes[(Lane + I) % Pool.Lanes.size()].steal();
  if (!Found)
    return false;
  Top = std::ranges::copy(**Found, bottom()).out;
  delete *Found;
  return true;
}

} // namespace stillpoint::heap
