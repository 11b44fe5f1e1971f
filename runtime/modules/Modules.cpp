#include "modules/Modules.h"

#include "stacks/Watermark.h"
#include "threads/World.h"
#include "walker/CodeMap.h"

#include <algorithm>
#include <map>
#include <span>
#include <string>

namespace stillpoint {
namespace {

constexpr uint32_t RootModeMask = 0xffff;

using Globals = std::span<const StillGlobal>;

struct Registry {
  /// An image registers once for each kind of object in it.
  struct Counted {
    Globals List;
    unsigned References = 0;
    uint64_t Serial = 0;
  };

  /// Under a WorldLock. By where the list begins.
  std::map<const StillGlobal *, Counted> Modules;
  uint64_t LastSerial = 0;

  /// By serial. Changed only with the world stopped, so that running threads
  /// may read it and all pass through ThreadLocalRoots::update afterwards.
  std::map<uint64_t, Globals> WithThreadLocals;
  uint64_t ThreadLocalsVersion = 0;
};

Registry &moduleRegistry() {
  static auto *Only = new Registry;
  return *Only;
}

std::atomic<uint64_t> AgreedEncoding = STILL_ENCODING_PLAIN;
std::atomic<uint32_t> AgreedRoots = STILL_ROOTS_STACKMAP;
std::atomic<bool> AnyAmbiguous = false;
std::atomic<bool> ProcessIsExiting = false;

bool isThreadLocal(const StillGlobal &Global) { return Global.locate; }

std::string rootModeName(uint32_t Mode) {
  constexpr std::array Names = {"stackmap", "stackmap-spill", "shadow",
                                "gcroot", "conservative"};
  return Mode < Names.size() ? Names[Mode] : std::to_string(Mode);
}

std::string encodingName(uint64_t Encoding) {
  const unsigned A = Encoding >> STILL_ENCODING_A_SHIFT & UINT16_MAX;
  const unsigned B = Encoding >> STILL_ENCODING_B_SHIFT & UINT16_MAX;
  std::string Name = "plain";
  if ((Encoding & UINT8_MAX) == STILL_ENCODING_LOW_TAGS) {
    Name = "low-tags=" + std::to_string(A);
    for (unsigned Left = B; Left != 0; Left &= Left - 1)
      Name += (Left == B ? ":" : "+") + std::to_string(std::countr_zero(Left));
  } else if ((Encoding & UINT8_MAX) == STILL_ENCODING_NAN_BOX) {
    std::array<char, 24> Text{};
    std::snprintf(Text.data(), Text.size(), "nan-box=%x-%x", A, B);
    Name = Text.data();
  }
  return Name + (Encoding & STILL_ENCODING_STARTS ? ",starts" : "");
}

void checkAgreement(const StillModule &Module, uintptr_t Caller) {
  auto Image = [&] {
    std::optional<os::CodeOrigin> Origin = os::codeOrigin(Caller);
    return Origin ? Origin->File : "a module";
  };
  if (Module.version != STILL_CONTRACT_VERSION)
    fatal("%s was compiled for contract version %u, but this runtime has "
          "version %u; rebuild it",
          Image().c_str(), Module.version, unsigned{STILL_CONTRACT_VERSION});

  const uint32_t Mode = Module.roots & RootModeMask;
  [[maybe_unused]] static const bool SetByFirst = [&] {
    AgreedEncoding.store(Module.encoding);
    AgreedRoots.store(Mode);
    return true;
  }();
  if (Mode != AgreedRoots.load())
    fatal("%s has code compiled with --roots=%s, but other code has "
          "--roots=%s; compile all of it alike",
          Image().c_str(), rootModeName(Mode).c_str(),
          rootModeName(AgreedRoots.load()).c_str());
  if (Module.encoding != AgreedEncoding.load())
    fatal("%s has code with the value encoding '%s', but other code has '%s'; "
          "declare the same encoding in every managed file",
          Image().c_str(), encodingName(Module.encoding).c_str(),
          encodingName(AgreedEncoding.load()).c_str());
}

/// Runs \p Change where no collection can see it half done.
void changeRegistry(Globals List, FunctionRef<void(bool)> Change) {
  if (std::ranges::none_of(List, isThreadLocal)) {
    WorldLock Lock;
    Change(false);
    return;
  }
  RuntimeScope Running;
  stopTheWorld([&](StoppedWorld &) {
    Change(true);
    ++moduleRegistry().ThreadLocalsVersion;
  });
}

} // namespace

uint64_t programEncoding() {
  return AgreedEncoding.load(std::memory_order_relaxed);
}

StillRootMode programRootMode() {
  return static_cast<StillRootMode>(
      AgreedRoots.load(std::memory_order_relaxed));
}

bool programHasAmbiguousFrames() {
  return AnyAmbiguous.load(std::memory_order_relaxed);
}

bool programHasThreadLocals() {
  return !moduleRegistry().WithThreadLocals.empty();
}

void keepModulesAtExit() { ProcessIsExiting.store(true); }

void visitGlobals(FunctionRef<void(const StillGlobal &)> Visit) {
  for (const auto &[Begin, Module] : moduleRegistry().Modules)
    for (const StillGlobal &Global : Module.List)
      if (!isThreadLocal(Global))
        Visit(Global);
}

void visitThreadLocals(Thread &Owner,
                       FunctionRef<void(const StillGlobal &)> Visit) {
  // An idle thread has not heard of modules that have gone.
  for (const auto &[Module, Copy] : Owner.Owned->Locals.Roots)
    if (moduleRegistry().WithThreadLocals.contains(Module))
      Visit(Copy);
}

void ThreadLocalRoots::update() {
  const Registry &Known = moduleRegistry();
  if (Version == Known.ThreadLocalsVersion)
    return;
  Version = Known.ThreadLocalsVersion;
  Roots.clear();
  for (const auto &[Serial, List] : Known.WithThreadLocals)
    for (const StillGlobal &Global : List)
      if (isThreadLocal(Global))
        Roots.push_back(
            {Serial, {Global.locate(), nullptr, Global.layout, Global.count}});
}

} // namespace stillpoint

using namespace stillpoint;

void still_register_module(const StillModule *Module) {
  checkAgreement(*Module,
                 reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
  startRuntime();
  const Globals List(Module->globals_begin, Module->globals_end);
  changeRegistry(List, [&](bool HasThreadLocals) {
    if (Module->roots & STILL_MODULE_AMBIGUOUS)
      AnyAmbiguous.store(true, std::memory_order_relaxed);
    adoptProgramEncoding();
    walker::CodeMap::add(Module->index_begin, Module->index_end);
    if (List.empty())
      return;
    Registry &Known = moduleRegistry();
    Registry::Counted &Entry = Known.Modules[List.data()];
    if (Entry.References++ != 0)
      return;
    Entry.List = List;
    Entry.Serial = ++Known.LastSerial;
    if (HasThreadLocals)
      Known.WithThreadLocals[Entry.Serial] = List;
  });
}

void still_unregister_module(const StillModule *Module) {
  if (ProcessIsExiting.load())
    return;
  const Globals List(Module->globals_begin, Module->globals_end);
  changeRegistry(List, [&](bool /*HasThreadLocals*/) {
    walker::CodeMap::remove(Module->index_begin, Module->index_end);
    watermark::forgetRemovedSites();
    Registry &Known = moduleRegistry();
    auto Entry = Known.Modules.find(List.data());
    if (List.empty() || Entry == Known.Modules.end() ||
        --Entry->second.References != 0)
      return;
    Known.WithThreadLocals.erase(Entry->second.Serial);
    Known.Modules.erase(Entry);
  });
}
