// The audit that verify=1 runs around each collection.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_VERIFIER_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_VERIFIER_H

namespace stillpoint {
class StoppedWorld;
} // namespace stillpoint

namespace stillpoint::heap {

class Collector;

/// Walks all that is reachable, with none of the collector's tracing code, and
/// ends the program at the first fault. \p When is "before" or "after".
void verifyHeap(StoppedWorld &World, Collector &Subject, const char *When);

} // namespace stillpoint::heap

#endif
