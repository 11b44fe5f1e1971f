// Looks for heap addresses in memory that native code may unmap at any moment.
#ifndef STILLPOINT_RUNTIME_HEAP_FOREIGNWORDS_H
#define STILLPOINT_RUNTIME_HEAP_FOREIGNWORDS_H

#include "base/sync/FunctionRef.h"
#include "heap/Object.h"

#include <span>

namespace stillpoint::gc {

/// Calls \p Visit with the position in \p Cards, the address and the contents
/// of each word of those cards that may be a heap address.
void forEachAddressInCards(
    std::span<const Word> Cards,
    FunctionRef<void(size_t Card, Word At, Word Bits)> Visit);

/// Calls \p Visit with the contents of each such word in a range.
void forEachForeignAddress(Places Range, FunctionRef<void(Word Bits)> Visit);

} // namespace stillpoint::gc

#endif
