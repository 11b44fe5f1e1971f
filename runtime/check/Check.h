// What the functions of <stillpoint/check.h> share.
#ifndef STILLPOINT_RUNTIME_CHECK_CHECK_H
#define STILLPOINT_RUNTIME_CHECK_CHECK_H

#include "heap/Words.h"

#include <stillpoint/check.h>

#include <initializer_list>
#include <string>

namespace stillpoint::gc {

/// One call of such a function.
struct Check {
  /// Builds it in the function that the program has called.
  [[gnu::always_inline]] explicit Check(StillSite *Site)
      : Site(*Site), ReturnAddress(addressOf(__builtin_return_address(0))) {}

  bool is(StillSiteKind Kind) const { return Site.kind == Kind; }

  /// Reports \p Problem at the site, with a line for each of the \p Details
  /// that is not empty and a backtrace, and ends the program.
  [[noreturn]] void
  fail(const std::string &Problem,
       std::initializer_list<std::string> Details = {}) const {
    failAt(Site, Problem, Details);
  }
  /// The same for a mistake at an earlier site, which has only now come out.
  [[noreturn]] void failAt(const StillSite &Earlier, const std::string &Problem,
                           std::initializer_list<std::string> Details) const;

  StillSite &Site;
  Word ReturnAddress;
};

/// As failAt. \p Where is from ledger::whereIs.
[[noreturn]] void reportMistake(const std::string &Where,
                                const std::string &Problem,
                                std::initializer_list<std::string> Details,
                                Word ReturnAddress);

/// The detail that names the word at \p Address, which \p Site accesses.
std::string fieldDetail(const StillSite &Site, Object Holder, Word Address);

/// Stops if a union that this thread has written is still at odds.
void checkUnsettledWords(const Check &Safepoint);

} // namespace stillpoint::gc

#endif
