#ifndef STILLPOINT_RUNTIME_BASE_SYNC_FUNCTIONREF_H
#define STILLPOINT_RUNTIME_BASE_SYNC_FUNCTIONREF_H

#include <concepts>
#include <utility>

namespace stillpoint {

template <typename Signature> class FunctionRef;

/// Borrows a callable for the length of a call, like llvm::function_ref.
template <typename Result, typename... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
  template <std::invocable<Parameters...> Callable>
  FunctionRef(const Callable &Function)
      : Target(&Function),
        Call([](const void *Erased, Parameters... Arguments) -> Result {
          return (*static_cast<const Callable *>(Erased))(
              std::forward<Parameters>(Arguments)...);
        }) {}

  Result operator()(Parameters... Arguments) const {
    return Call(Target, std::forward<Parameters>(Arguments)...);
  }

private:
  const void *Target;
  Result (*Call)(const void *, Parameters...);
};

} // namespace stillpoint

#endif
