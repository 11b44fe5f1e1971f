// Decides, before a trace moves anything, which objects it must leave in place:
// those that are exposed, and those that an exposed object refers to. They get
// Header::Stays, which keeps none of them alive.
#ifndef STILLPOINT_RUNTIME_TRACE_HOLDING_H
#define STILLPOINT_RUNTIME_TRACE_HOLDING_H

#include "heap/Object.h"

namespace stillpoint::gc {

/// Takes an exposed object, and looks at those of its words that are \p Within.
void holdExposed(Object Obj, Places Within = {});

/// Does that for the exposed objects that overlap \p Words, which were once an
/// old object's.
void holdReferentsOf(SlotRange Words);

} // namespace stillpoint::gc

#endif
