// Looks for heap addresses in memory that native code may unmap at any moment.
#ifndef STILLPOINT_RUNTIME_HEAP_FOREIGNWORDS_H
#define STILLPOINT_RUNTIME_HEAP_FOREIGNWORDS_H

#include "base/sync/FunctionRef.h"
#include "heap/Object.h"

#include <span>

namespace stillpoint::gc {

/// Calls \p Visit with each position in \p Cards, and a copy of that card's
/// words.
void readCards(std::span<const Word> Cards,
               FunctionRef<void(size_t Position, const Word *Copy)> Visit);

/// Calls \p Visit with the contents of each word in a range that may be a heap
/// address.
void forEachForeignAddress(Places Range, FunctionRef<void(Word Bits)> Visit);

} // namespace stillpoint::gc

#endif
