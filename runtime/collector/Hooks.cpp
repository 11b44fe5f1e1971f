// The collector's answers to the thread layer: see threads/Collector.h.
#include "barrier/Mutator.h"
#include "base/HeapRange.h"
#include "collector/Collector.h"
#include "diagnostics/Faults.h"
#include "diagnostics/Timeline.h"
#include "modules/Modules.h"

namespace stillpoint {

using namespace gc;

void startCollector() {
  const Options &Settings = options();
  // The rest is for side tables, stacks and native memory.
  const uint64_t Available = os::usableMemory() / 5 * 4;
  theHeap().initialize(Settings.MaxHeap != 0 ? Settings.MaxHeap : Available);
  gc::detail::OnlyCollector = new Collector;
  setSafepointPatience(Settings.Patience);
  if (Settings.Stats || !Settings.Trace.empty())
    timeStops();
  if (Settings.Stress != 0 || Settings.Verify)
    os::explainFaults(explainFault);
  if (Settings.Stats)
    std::atexit([] { theCollector().printStatistics(); });
  if (!Settings.Trace.empty())
    startTimeline(Settings.Trace);
}

void adoptProgramEncoding() {
  if (const Encoding Declared(programEncoding());
      Declared != theHeap().Values) {
    theHeap().Values = Declared;
    UnboxingMask = Declared.unboxingMask();
  }
}

void resetCollectorAfterFork() { theCollector().resetAfterFork(); }

Mutator *attachMutator(Thread & /*Self*/) { return new Mutator; }

void stopMutator(Thread &Stopped) { theCollector().stop(Stopped); }

void detachMutator(Thread &Leaving) {
  theCollector().detach(Leaving);
  delete Leaving.mutator();
}

void pollMutator(Thread &Self) {
  // Another thread's pause may have taken the log since it asked.
  if (Self.mutator()->Log.Weight != 0)
    theCollector().collect(Collector::Request::LogFull);
}

} // namespace stillpoint
