#include "diagnostics/Faults.h"

#include "diagnostics/Describe.h"
#include "exceptions/Backtrace.h"
#include "heap/OldSpace.h"

#include <algorithm>
#include <cstdio>

namespace stillpoint::gc {

/// The program may have taken a box off the word, and added an offset.
static bool looksPoisoned(Word Bits) {
  constexpr Word MiddleBits = 0x0000'ffff'ffff'0000;
  return (Bits & MiddleBits) == (PoisonWord & MiddleBits);
}

void explainFault(const os::Fault &Fault) {
  const bool IsInHeap = theHeap().kinds().covers(Fault.Address);
  // x86-64 does not tell the address if no page could ever have it.
  const bool IsPoison = looksPoisoned(Fault.Address) ||
                        (Fault.HidesAddress &&
                         std::ranges::any_of(Fault.Registers, looksPoisoned));
  std::fflush(stdout);
  if (IsInHeap)
    report("the program uses %s, which was in %s", inHex(Fault.Address).c_str(),
           describeGone(wordAt(Fault.Address)).c_str());
  else if (IsPoison)
    report("the program uses a pointer that it read from an object that had "
           "moved or died");
  else
    report("a memory fault at %s", inHex(Fault.Address).c_str());
  printNativeBacktrace(Fault.Instruction + 1);
  if (IsInHeap || IsPoison)
    fatal("a pointer to it was hidden from the collector; `stillc --check` "
          "finds false layouts and marks");
}

} // namespace stillpoint::gc
