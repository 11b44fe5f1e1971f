// The words in which reports speak of objects.
#ifndef STILLPOINT_RUNTIME_DIAGNOSTICS_DESCRIBE_H
#define STILLPOINT_RUNTIME_DIAGNOSTICS_DESCRIBE_H

#include "heap/Words.h"

#include <string>

namespace stillpoint::gc {

std::string inHex(Word Bits);

/// Its type, shape and allocation site, as far as they are known.
std::string describe(Object Obj);

/// "offset 8 of ...", for an address that need not be within \p Obj.
std::string describeOffset(Object Obj, Word Address);

/// What used to own the word \p Inside, which is gone, and what became of it.
std::string describeGone(Place Inside);

} // namespace stillpoint::gc

#endif
