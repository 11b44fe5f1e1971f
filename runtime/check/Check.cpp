#include "check/Check.h"

#include "base/os/System.h"
#include "diagnostics/Describe.h"
#include "diagnostics/Ledger.h"
#include "exceptions/Backtrace.h"

#include <cstdio>
#include <mutex>

namespace stillpoint::gc {

void reportMistake(const std::string &Where, const std::string &Problem,
                   std::initializer_list<std::string> Details,
                   Word ReturnAddress) {
  // Other threads may be about to make the same mistake.
  static auto *const FirstReport = new std::mutex;
  FirstReport->lock();
  std::string Text = "stillpoint: " + Where + ": " + Problem + "\n";
  for (const std::string &Detail : Details)
    if (!Detail.empty())
      Text += "  " + Detail + "\n";
  std::fflush(stdout);
  std::fputs(Text.c_str(), stderr);
  printNativeBacktrace(ReturnAddress);
  exitAfterReport();
}

void Check::failAt(const StillSite &Earlier, const std::string &Problem,
                   std::initializer_list<std::string> Details) const {
  reportMistake(ledger::whereIs(Earlier), Problem, Details, ReturnAddress);
}

std::string fieldDetail(const StillSite &Site, Object Holder, Word Address) {
  const std::string Name = Site.subject;
  return "field: " + (Name.empty() ? "" : "'" + Name + "', at ") +
         describeOffset(Holder, Address);
}

} // namespace stillpoint::gc
