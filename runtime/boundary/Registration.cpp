// What a module's constructor and destructor call.
#include "modules/Modules.h"
#include "stacks/Watermark.h"
#include "threads/World.h"

using namespace stillpoint;

/// Each thread must locate its copies before it runs again, which takes a stop.
static void changeThreadLocals(FunctionRef<void()> Change) {
  if (Thread::current().managed)
    fatal("code with thread-local roots cannot be loaded or unloaded inside a "
          "managed call, as a lazy JIT does; compile it eagerly");
  RuntimeScope Running;
  stopTheWorld([&](StoppedWorld &) { Change(); });
}

/// The description itself may be a temporary, but what it lists is not.
static const void *anyAddressIn(const StillModule &Module) {
  if (Module.globals_begin != Module.globals_end)
    return Module.globals_begin;
  return Module.index_begin;
}

// A lazy JIT gets here from the middle of a managed call, through frames that
// no walk can cross. So this is no safepoint, and waits for no stop. The first
// module is an exception, since no managed code can have called for it.
void still_register_module(const StillModule *Module) {
  checkAgreement(*Module,
                 reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
  [[maybe_unused]] static const bool AdoptedByFirst = [] {
    startRuntime();
    WorldLock Lock;
    adoptProgramEncoding();
    return true;
  }();
  if (hasThreadLocals(*Module))
    changeThreadLocals([&] { addModule(*Module); });
  else
    addModule(*Module);
}

void still_unregister_module(const StillModule *Module) {
  // Other threads still run the module's code while the process exits.
  if (os::outlivesDestructors(anyAddressIn(*Module)))
    return;
  auto Remove = [&] {
    removeModule(*Module);
    watermark::forgetRemovedSites();
  };
  if (hasThreadLocals(*Module)) {
    changeThreadLocals(Remove);
  } else {
    WorldLock Lock;
    Remove();
  }
}
