// Holds callees to their marks, and tells the ledger of allocations.
#include "check/Check.h"
#include "diagnostics/Ledger.h"
#include "threads/Thread.h"

#include <cstring>

namespace stillpoint::gc {
namespace {

/// A leaf may wait for a lock or a page, as malloc does, but not for this long.
constexpr uint64_t BlockedNanoseconds = 250'000'000;

/// The call of a leaf that the thread is in. Site is null if there is none.
struct LeafCall {
  const StillSite *Site = nullptr;
  Word ReturnAddress = 0;
  bool IsNative = false;
  uintptr_t Cursor = 0;
  uint64_t Began = 0;
  uint64_t Waits = 0;
};

constinit thread_local LeafCall PresentLeaf;

std::string calleeOf(const StillSite &Call) {
  return *Call.subject ? "'" + std::string(Call.subject) + "'" : "the callee";
}

[[noreturn]] void failLeaf(const char *Deed, const std::string &Detail = "") {
  reportMistake(ledger::whereIs(*PresentLeaf.Site),
                calleeOf(*PresentLeaf.Site) + " is marked as a leaf, but it " +
                    Deed,
                {Detail}, PresentLeaf.ReturnAddress);
}

/// Whether \p Function certainly lacks the marker, which is just before it or
/// just inside it, and on its page.
bool isNative(const void *Function) {
  constexpr Word SmallestPage = 4096;
  const Word Start = addressOf(Function);
  // An executable at a fixed address knows a library's function by a stub.
  if (Start <= UINT32_MAX)
    return false;
  return std::ranges::none_of(
      std::array{Start - WordBytes, Start + WordBytes}, [&](Word At) {
        const uint64_t Marker = STILL_MANAGED_MARKER;
        return At / SmallestPage == Start / SmallestPage &&
               (At + WordBytes - 1) / SmallestPage == Start / SmallestPage &&
               std::memcmp(wordAt(At), &Marker, WordBytes) == 0;
      });
}

} // namespace
} // namespace stillpoint::gc

using namespace stillpoint;
using namespace stillpoint::gc;

void still_check_safepoint(StillSite *Site) {
  if (PresentLeaf.Site)
    failLeaf("allocates or collects", "safepoint: " + ledger::whereIs(*Site));
  checkUnsettledWords(Check(Site));
}

void still_check_allocated(StillSite *Site, const void *Start) {
  const os::ErrorGuard Errors;
  ledger::record(Object::startingAt(Start), *Site);
}

void still_check_call(StillSite *Site, const void *Callee) {
  const Check Call(Site);
  if (Call.is(STILL_SITE_MANAGED_CALL)) {
    if (isNative(Callee))
      Call.fail(calleeOf(*Site) + " is marked as managed, but is native code");
    return;
  }
  PresentLeaf = {Site,
                 Call.ReturnAddress,
                 isNative(Callee),
                 Thread::current().cursor,
                 os::nanoseconds(),
                 os::waitsOfThread()};
  NoSafepointScope::trapWith(
      [] { failLeaf("allocates, collects or blocks in the runtime"); });
}

void still_check_return() {
  if (!PresentLeaf.Site)
    return;
  if (Thread::current().cursor != PresentLeaf.Cursor)
    failLeaf("allocates");
  if (os::nanoseconds() - PresentLeaf.Began > BlockedNanoseconds &&
      os::waitsOfThread() != PresentLeaf.Waits)
    failLeaf("blocks");
  PresentLeaf.Site = nullptr;
  NoSafepointScope::trapWith(nullptr);
}

void still_check_entry(StillSite *Site) {
  const Check Entry(Site);
  if (PresentLeaf.Site && PresentLeaf.IsNative)
    failLeaf("calls back", "callback: " + ledger::whereIs(*Site));
  if (Entry.is(STILL_SITE_MANAGED_ENTRY) && Thread::current().managed == 0)
    Entry.fail(
        "this function is marked \"stillpoint-managed\", but native code "
        "calls it");
}
