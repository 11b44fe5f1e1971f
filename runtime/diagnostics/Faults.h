// Under stress or verify, gives a memory fault its place and its likely cause.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_FAULTS_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_FAULTS_H

#include "base/os/System.h"

namespace stillpoint::gc {

/// Ends the program if it has used a moved or dead object. Any other fault is
/// reported, and then takes its usual course.
void explainFault(const os::Fault &Fault);

} // namespace stillpoint::gc

#endif
