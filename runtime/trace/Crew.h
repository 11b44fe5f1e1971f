// The workers of the copier or the marker, and their parallel phases.
#ifndef STILLPOINT_RUNTIME_TRACE_CREW_H
#define STILLPOINT_RUNTIME_TRACE_CREW_H

#include "diagnostics/Timeline.h"
#include "threads/World.h"

#include <memory>
#include <vector>

namespace stillpoint::gc {

/// A Worker is made from the state that all share, which has a WorkPool called
/// Pool, and from its own number.
template <typename Worker, typename SharedState> class Crew {
public:
  Crew(SharedState &Shared, unsigned Size) : Shared(Shared), Workers(Size) {
    Workers.front() = std::make_unique<Worker>(Shared, 0);
  }

  /// The worker that does whatever is not done in parallel.
  Worker &leader() const { return *Workers.front(); }
  bool hasOnlyLeader() const { return Workers.size() == 1; }

  /// Calls \p Visit with each worker that exists, outside a parallel phase.
  template <typename Visitor> void forEach(Visitor Visit) const {
    for (const std::unique_ptr<Worker> &Each : Workers)
      if (Each)
        Visit(*Each);
  }

  /// Runs \p Work on the leader and on each thread that joins, with a worker of
  /// its own. \p Work must leave the pool before it returns.
  void runInParallel(StoppedWorld &World, const char *Name,
                     FunctionRef<void(Worker &)> Work) {
    World.runParallel(Workers.size(), [&](unsigned Number) {
      TimelineSpan Span(Name);
      if (!Workers[Number])
        Workers[Number] = std::make_unique<Worker>(Shared, Number);
      Shared.Pool.join();
      if (Number == 0)
        World.recruit();
      Work(*Workers[Number]);
    });
    Shared.Pool.reset();
  }

private:
  SharedState &Shared;
  /// Each is made by the first thread that works under its number.
  std::vector<std::unique_ptr<Worker>> Workers;
};

} // namespace stillpoint::gc

#endif
