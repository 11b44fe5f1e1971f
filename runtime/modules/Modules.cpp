#include "modules/Modules.h"

#include "base/Assert.h"
#include "base/CardTable.h"
#include "walker/CodeMap.h"

#include <algorithm>
#include <bit>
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

  std::mutex Lock;
  /// Behind Lock. By where the list begins.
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
std::atomic<const contract::RootMode *> AgreedRoots =
    &contract::RootModes.front();
std::atomic<bool> AnyAmbiguous = false;

bool isThreadLocal(const StillGlobal &Global) { return Global.locate; }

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

Globals globalsOf(const StillModule &Module) {
  return {Module.globals_begin, Module.globals_end};
}

} // namespace

void checkAgreement(const StillModule &Module, uintptr_t Caller) {
  auto Image = [&] {
    std::optional<os::CodeOrigin> Origin = os::codeOrigin(Caller);
    return Origin ? Origin->File : "a module";
  };
  if (Module.version != STILL_CONTRACT_VERSION)
    fatal("%s was compiled for contract version %u, but this runtime has "
          "version %u; rebuild it",
          Image().c_str(), Module.version, unsigned{STILL_CONTRACT_VERSION});

  const contract::RootMode *Mode =
      contract::findRootMode(Module.roots & RootModeMask);
  if (!Mode)
    fatal("%s was compiled with root mode %u, which this runtime does not know",
          Image().c_str(), Module.roots & RootModeMask);
  [[maybe_unused]] static const bool SetByFirst = [&] {
    AgreedEncoding.store(Module.encoding);
    AgreedRoots.store(Mode);
    return true;
  }();
  if (Mode != AgreedRoots.load())
    fatal("%s has code compiled with --roots=%s, but other code has "
          "--roots=%s; compile all of it alike",
          Image().c_str(), std::string(Mode->Name).c_str(),
          std::string(AgreedRoots.load()->Name).c_str());
  if (Mode->Finder == contract::RootFinder::Boehm)
    fatal("%s has code compiled with --roots=%s, whose roots this runtime "
          "cannot find; link libstillpoint_conservative.a",
          Image().c_str(), std::string(Mode->Name).c_str());
  if (Module.encoding != AgreedEncoding.load())
    fatal("%s has code with the value encoding '%s', but other code has '%s'; "
          "declare the same encoding in every managed file",
          Image().c_str(), encodingName(Module.encoding).c_str(),
          encodingName(AgreedEncoding.load()).c_str());
}

uint64_t programEncoding() {
  return AgreedEncoding.load(std::memory_order_relaxed);
}

const contract::RootMode &programRootMode() {
  return *AgreedRoots.load(std::memory_order_relaxed);
}

bool programHasAmbiguousFrames() {
  return AnyAmbiguous.load(std::memory_order_relaxed);
}

void makeFramesAmbiguous() {
  if (!programHasAmbiguousFrames())
    AnyAmbiguous.store(true, std::memory_order_relaxed);
}

bool programHasThreadLocals() {
  return !moduleRegistry().WithThreadLocals.empty();
}

std::mutex &moduleLock() { return moduleRegistry().Lock; }

void visitGlobals(FunctionRef<void(const StillGlobal &)> Visit) {
  std::scoped_lock Guard(moduleLock());
  for (const auto &[Begin, Module] : moduleRegistry().Modules)
    for (const StillGlobal &Global : Module.List)
      if (!isThreadLocal(Global))
        Visit(Global);
}

void ThreadLocalRoots::visit(
    FunctionRef<void(const StillGlobal &)> Visit) const {
  // An idle thread has not heard of modules that have gone.
  for (const auto &[Module, Copy] : Roots)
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

bool hasThreadLocals(const StillModule &Module) {
  return std::ranges::any_of(globalsOf(Module), isThreadLocal);
}

void addModule(const StillModule &Module) {
  STILL_ASSERT(Module.encoding == programEncoding(),
               "the module has been checked");
  Registry &Known = moduleRegistry();
  std::scoped_lock Guard(Known.Lock);
  if (Module.roots & STILL_MODULE_AMBIGUOUS)
    makeFramesAmbiguous();
  walker::CodeMap::add(Module.index_begin, Module.index_end);
  const Globals List = globalsOf(Module);
  if (List.empty())
    return;
  Registry::Counted &Entry = Known.Modules[List.data()];
  if (Entry.References++ != 0)
    return;
  Entry.List = List;
  for (const StillGlobal &Global : List)
    if (const auto Begin = reinterpret_cast<uintptr_t>(Global.address);
        !isThreadLocal(Global))
      CardTable::get().addRoots(Begin, Begin + bytesOf(Global));
  Entry.Serial = ++Known.LastSerial;
  if (hasThreadLocals(Module)) {
    Known.WithThreadLocals[Entry.Serial] = List;
    ++Known.ThreadLocalsVersion;
  }
}

void removeModule(const StillModule &Module) {
  Registry &Known = moduleRegistry();
  std::scoped_lock Guard(Known.Lock);
  walker::CodeMap::remove(Module.index_begin, Module.index_end);
  const Globals List = globalsOf(Module);
  auto Entry = Known.Modules.find(List.data());
  if (List.empty() || Entry == Known.Modules.end() ||
      --Entry->second.References != 0)
    return;
  if (hasThreadLocals(Module)) {
    Known.WithThreadLocals.erase(Entry->second.Serial);
    ++Known.ThreadLocalsVersion;
  }
  Known.Modules.erase(Entry);
}

} // namespace stillpoint
