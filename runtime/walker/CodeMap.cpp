#include "walker/CodeMap.h"

#include "base/Assert.h"
#include "frametable/Encoding.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <utility>

namespace stillpoint::walker {
namespace {

constexpr size_t SmallestCache = 512;
/// The key of an entry whose table has gone. It is not used again.
constexpr uintptr_t RemovedKey = 1;

#ifdef _WIN32
/// For its unwinder, a nop may come between a call and the site's label.
constexpr uintptr_t PaddingAfterCall = 1;
#else
constexpr uintptr_t PaddingAfterCall = 0;
#endif

constinit Descriptor NoEntry{};
constinit const CodeMap::Cache EmptyCache{&NoEntry, 0};

uintptr_t resolve(const int32_t &Offset) {
  return reinterpret_cast<uintptr_t>(&Offset) + Offset;
}

uintptr_t functionOf(const StillIndexEntry &Entry) {
  return resolve(Entry.function);
}

void describeSaves(const frametable::Function &Function, FrameShape &Shape) {
  auto Slot = [&](uint64_t BytesBelowCFA) {
    uint64_t Words = BytesBelowCFA / sizeof(uintptr_t);
    if (Words > UINT8_MAX)
      Shape.Flags |= FrameShape::HasRareSaves;
    return static_cast<uint8_t>(Words);
  };
  Shape.ReturnAddressSlot = Slot(Function.ReturnAddressBelowCFA);
  for (const frametable::SavedRegister &Saved : Function.Saved) {
    if (Saved.Register >= CalleeSavedCount) {
      Shape.Flags |= FrameShape::HasRareSaves;
      continue;
    }
    Shape.SavedRegisters |= 1U << Saved.Register;
    Shape.Saves[Saved.Register] = Slot(Saved.BytesBelowCFA);
  }
  if (Shape.Flags & FrameShape::HasRareSaves)
    Shape.SavedRegisters = 0;
}

void describeRoots(const frametable::Site &Site, FrameShape &Shape,
                   Details &Rest) {
  using frametable::Location;
  for (Location Root : Site.Roots) {
    uint64_t Word = static_cast<uint64_t>(Root.Offset) / sizeof(uintptr_t);
    if (Root.Base == Location::Register)
      Shape.RegisterRoots |= 1U << Root.Offset;
    else if (Root.Base == Location::StackPointer && Word < 64 &&
             Root.Offset % sizeof(uintptr_t) == 0)
      Shape.SlotRoots |= uint64_t{1} << Word;
    else
      Rest.OtherRoots.push_back(Root);
  }
  Rest.Derived = Site.Derived;
  if (!Rest.OtherRoots.empty() || !Rest.Derived.empty())
    Shape.Flags |= FrameShape::HasRareRoots;
}

/// One module's index, and what has been decoded of it.
class Table {
public:
  explicit Table(std::span<const StillIndexEntry> Index) : Index(Index) {}

  const StillIndexEntry *begin() const { return Index.data(); }

  /// Linkers mostly sort the index, and a site that is found is right whether
  /// they did or not. So the order is checked only after a search has failed.
  std::optional<FrameShape> find(uintptr_t ReturnAddress, bool CheckOrder) {
    if (CheckOrder && !std::exchange(OrderChecked, true) &&
        !std::ranges::is_sorted(Index, {}, functionOf)) {
      for (const StillIndexEntry &Entry : Index)
        Sorted.push_back(&Entry);
      std::ranges::sort(Sorted, {}, [](auto *E) { return functionOf(*E); });
    }
    size_t Low = 0;
    for (size_t High = Index.size(); Low < High;) {
      size_t Middle = Low + ((High - Low) / 2);
      if (functionOf(at(Middle)) < ReturnAddress)
        Low = Middle + 1;
      else
        High = Middle;
    }
    return Low == 0 ? std::nullopt : describe(at(Low - 1), ReturnAddress);
  }

  unsigned References = 1;
  /// Its keys in the cache.
  std::vector<uintptr_t> Keys;

private:
  const StillIndexEntry &at(size_t I) const {
    return Sorted.empty() ? Index[I] : *Sorted[I];
  }

  const frametable::Function &decode(const uint8_t *Record) {
    auto [Position, IsNew] = Functions.try_emplace(Record);
    if (!IsNew)
      return Position->second;
    frametable::Decoded Result = frametable::decode(Record);
    if (Result.Error == frametable::DecodeError::UnknownVersion)
      fatal("cannot read the frametable record at %p: it has version %u, and "
            "this runtime reads version %u",
            static_cast<const void *>(Record), Result.Version,
            frametable::Version);
    if (Result.Error != frametable::DecodeError::None)
      fatal("cannot read the frametable record at %p: it is malformed",
            static_cast<const void *>(Record));
    return Position->second = std::move(Result.Value);
  }

  std::optional<FrameShape> describe(const StillIndexEntry &Entry,
                                     uintptr_t ReturnAddress) {
    const auto *Record =
        reinterpret_cast<const uint8_t *>(resolve(Entry.record));
    const frametable::Function &Function = decode(Record);
    uintptr_t Offset = ReturnAddress - functionOf(Entry);
    auto Site = std::ranges::lower_bound(Function.Sites, Offset, {},
                                         &frametable::Site::ReturnOffset);
    if (Site == Function.Sites.end() ||
        Site->ReturnOffset - Offset > PaddingAfterCall)
      return std::nullopt;

    Details &Rest =
        Sites.emplace_back(Details{&Function, {}, {}, ReturnAddress});
    FrameShape Shape{};
    Shape.Rest = &Rest;
    Shape.FrameBytes = Function.FrameSize;
    if (Function.UsesFramePointer)
      Shape.Flags |= FrameShape::UsesFramePointer;
    if (!Function.Objects.empty())
      Shape.Flags |= FrameShape::HasObjects;
    if (std::optional<uint64_t> Handler = Site->HandlerOffset)
      Shape.Handler = functionOf(Entry) + *Handler;
    describeSaves(Function, Shape);
    describeRoots(*Site, Shape, Rest);
    return Shape;
  }

  std::span<const StillIndexEntry> Index;
  bool OrderChecked = false;
  std::vector<const StillIndexEntry *> Sorted;
  std::unordered_map<const uint8_t *, frametable::Function> Functions;
  std::deque<Details> Sites;
};

} // namespace

/// All of it is behind Lock.
class CodeMapState {
public:
  /// Never destroyed: threads still walk while the process exits.
  static CodeMapState &get() {
    static auto *State = new CodeMapState;
    return *State;
  }

  const Descriptor *decodeSite(uintptr_t ReturnAddress) {
    auto Search = [&](Table &In, bool CheckOrder) -> const Descriptor * {
      std::optional<FrameShape> Shape = In.find(ReturnAddress, CheckOrder);
      if (!Shape)
        return nullptr;
      Owners[Shape->Rest->Function] = &In;
      return &insert(ReturnAddress, *Shape);
    };
    if (auto Next = Tables.lower_bound(ReturnAddress); Next != Tables.begin())
      if (const Descriptor *Found = Search(std::prev(Next)->second, false))
        return Found;
    for (auto &[Address, Candidate] : Tables)
      if (const Descriptor *Found = Search(Candidate, true))
        return Found;
    return nullptr;
  }

  const Descriptor &insert(uintptr_t Key, const FrameShape &Shape) {
    if (4 * (Used + 1) > Capacity)
      grow();
    ++Used;
    Owners[Shape.Rest->Function]->Keys.push_back(Key);
    return put(CodeMap::cache(), Key, Shape);
  }

  auto findTable(const StillIndexEntry *Begin) {
    auto [First, Last] = Tables.equal_range(functionOf(*Begin));
    auto Found = std::find_if(First, Last, [&](const auto &Entry) {
      return Entry.second.begin() == Begin;
    });
    return Found == Last ? Tables.end() : Found;
  }

  struct Storage {
    std::vector<Descriptor> Entries;
    CodeMap::Cache View;
  };

  std::mutex Lock;
  /// By the address of the first function listed.
  std::multimap<uintptr_t, Table> Tables;
  std::unordered_map<const frametable::Function *, Table *> Owners;
  /// The last is current.
  std::deque<Storage> Caches;
  std::atomic<bool> HasOutgrown = false;

private:
  static const Descriptor &put(CodeMap::Cache Into, uintptr_t Key,
                               const FrameShape &Shape) {
    auto [Entry, IsTaken] = Into.probe(Key);
    STILL_ASSERT(Key > RemovedKey && !IsTaken, "a key is cached only once");
    static_cast<FrameShape &>(Entry) = Shape;
    Entry.Key.store(Key, std::memory_order_release);
    return Entry;
  }

  void grow() {
    std::span<const Descriptor> Old(CodeMap::cache().Entries, Capacity);
    auto IsLive = [](const Descriptor &Entry) {
      return Entry.Key.load(std::memory_order_relaxed) > RemovedKey;
    };
    Used = std::ranges::count_if(Old, IsLive);
    Capacity = std::max(SmallestCache, std::bit_ceil(8 * Used));
    Storage &New = Caches.emplace_back();
    New.Entries = std::vector<Descriptor>(Capacity);
    New.View = {New.Entries.data(), (Capacity - 1) * sizeof(Descriptor)};
    for (const Descriptor &Entry : Old)
      if (IsLive(Entry))
        put(New.View, Entry.Key.load(std::memory_order_relaxed), Entry);
    CodeMap::Current.store(&New.View, std::memory_order_release);
    HasOutgrown.store(true, std::memory_order_relaxed);
  }

  size_t Capacity = 0;
  /// Removed entries count.
  size_t Used = 0;
};

constinit std::atomic<const CodeMap::Cache *> CodeMap::Current = &EmptyCache;

const Descriptor *CodeMap::findSlowly(uintptr_t ReturnAddress) {
  if (const Descriptor *Found = cache().findCached(ReturnAddress))
    return Found;
  CodeMapState &State = CodeMapState::get();
  std::scoped_lock Guard(State.Lock);
  const Descriptor *Found = cache().findCached(ReturnAddress);
  return Found ? Found : State.decodeSite(ReturnAddress);
}

void CodeMap::add(const StillIndexEntry *Begin, const StillIndexEntry *End) {
  if (Begin == End)
    return;
  CodeMapState &State = CodeMapState::get();
  std::scoped_lock Guard(State.Lock);
  if (auto Known = State.findTable(Begin); Known != State.Tables.end())
    ++Known->second.References;
  else
    State.Tables.emplace(functionOf(*Begin), std::span(Begin, End));
}

void CodeMap::remove(const StillIndexEntry *Begin, const StillIndexEntry *End) {
  if (Begin == End)
    return;
  CodeMapState &State = CodeMapState::get();
  std::scoped_lock Guard(State.Lock);
  auto Known = State.findTable(Begin);
  if (Known == State.Tables.end() || --Known->second.References != 0)
    return;
  for (uintptr_t Key : Known->second.Keys) {
    auto [Entry, IsCached] = cache().probe(Key);
    STILL_ASSERT(IsCached, "a table's keys stay cached until it goes");
    State.Owners.erase(Entry.Rest->Function);
    Entry.Key.store(RemovedKey, std::memory_order_relaxed);
  }
  State.Tables.erase(Known);
}

void CodeMap::addAlias(uintptr_t Alias, const FrameShape &Site) {
  STILL_ASSERT(!(Site.Flags & FrameShape::IsAlias),
               "an alias stands for a real call site");
  FrameShape Shape = Site;
  Shape.Flags |= FrameShape::IsAlias;
  CodeMapState &State = CodeMapState::get();
  std::scoped_lock Guard(State.Lock);
  State.insert(Alias, Shape);
}

void CodeMap::reclaim() {
  CodeMapState &State = CodeMapState::get();
  if (!State.HasOutgrown.load(std::memory_order_relaxed))
    return;
  std::scoped_lock Guard(State.Lock);
  State.HasOutgrown.store(false, std::memory_order_relaxed);
  while (State.Caches.size() > 1)
    State.Caches.pop_front();
}

} // namespace stillpoint::walker
