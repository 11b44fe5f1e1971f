// The native half of Cnc, for what its C API says with structures and pointers.

#include "Primitives.h"

#include <stillpoint/tasks.h>

#include <string_view>

using namespace stillpoint::ml;

static size_t copyAsCString(std::string_view From, char *To, size_t Size) {
  const size_t Length = From.copy(To, Size - 1);
  To[Length] = '\0';
  return Length;
}

/// Returns the exception of a step, or else leaves any error in \p Message.
extern "C" StillRef ml_cnc_run(StillAction First, StillRef Environment,
                               Text *Message) {
  StillFailure Failure;
  still_try_run(First, Environment, &Failure);
  copyAsCString(Failure.message, Message->data(), Message->Length);
  return Failure.exception;
}

extern "C" int64_t ml_cnc_set_scheduler(Text *Name, int64_t Workers) {
  return still_set_scheduler(Name->Length ? Name->data() : nullptr, Workers);
}

extern "C" void ml_cnc_write_text(Text *From, char *To, int64_t Size) {
  copyAsCString(From->data(), To, Size);
}
