// still_try for callables.
#ifndef STILLPOINT_RUNTIME_EXCEPTIONS_CATCH_H
#define STILLPOINT_RUNTIME_EXCEPTIONS_CATCH_H

#include <stillpoint/threads.h>

#include <optional>

namespace stillpoint {

/// Runs \p Body and returns what it raised, if it did. The caller is running,
/// and the result is good until its next safepoint.
template <typename Callable>
std::optional<StillRef> catchRaise(const Callable &Body) {
  struct Call {
    const Callable &Body;
    std::optional<StillRef> Raised;
  } This{Body, std::nullopt};
  still_try([](void *Erased) { static_cast<Call *>(Erased)->Body(); },
            [](StillRef Exception, void *Erased) {
              static_cast<Call *>(Erased)->Raised = Exception;
            },
            &This);
  return This.Raised;
}

} // namespace stillpoint

#endif
