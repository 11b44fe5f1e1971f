#include "diagnostics/Ledger.h"

#include "base/Options.h"
#include "base/os/System.h"
#include "heap/OldSpace.h"

#include <deque>

namespace stillpoint::gc::ledger {
namespace {

enum class Fate : uint8_t { NotAHeader, New, Survived, Moved, Died };

/// A header's entry describes its object, and a field's the address in it.
struct Entry {
  /// Counts from one. The allocation's, or the store's.
  uint32_t SiteNumber;
  /// Tells the object, or the target, from others that have had its address.
  uint32_t Serial;
  /// Of the field's bits, which unchecked code may have replaced.
  uint32_t Digest;
  /// A small object's size in words, or a field's distance from its header.
  uint16_t Words;
  Fate State;
};

using Table = std::array<Entry, BlockWords>;

struct Books {
  /// One for each block, or null. Set once, under Lock, with release.
  std::atomic<Table *> *const Tables = static_cast<std::atomic<Table *> *>(
      os::map(theHeap().kinds().Bytes / BlockBytes * sizeof(Table *)));

  /// Guards the rest from running threads.
  LeafMutex Lock;
  std::deque<Site> Sites;
  std::vector<Object> NewObjects;
  uint32_t LastSerial = 0;
};

/// Null until checked code allocates. Set once, with release.
constinit std::atomic<Books *> OpenBooks = nullptr;
/// Written with the world stopped.
constinit uint64_t Epoch = 0;

Books &openBooks() {
  static Books *const Only = [] {
    auto *Opened = new Books;
    if (!Opened->Tables)
      fatal("there is no memory for the tables that --check needs");
    OpenBooks.store(Opened, std::memory_order_release);
    return Opened;
  }();
  return *Only;
}

/// \p Where is in the heap. Null if its block has no table.
Entry *findEntry(Place Where) {
  const Books *Open = OpenBooks.load(std::memory_order_acquire);
  Table *Entries = Open ? Open->Tables[numberOf(theHeap().indexOf(Where))].load(
                              std::memory_order_acquire)
                        : nullptr;
  return Entries ? &(*Entries)[bitOf(Where) % BlockWords] : nullptr;
}

Entry &makeEntry(Place Where) {
  if (Entry *Found = findEntry(Where))
    return *Found;
  Books &Open = openBooks();
  std::scoped_lock Guard(Open.Lock);
  std::atomic<Table *> &Entries =
      Open.Tables[numberOf(theHeap().indexOf(Where))];
  if (!Entries.load(std::memory_order_relaxed))
    Entries.store(new Table{}, std::memory_order_release);
  return *findEntry(Where);
}

uint32_t digestOf(Word Bits) { return Bits ^ Bits >> 32; }

uint32_t numberSite(StillSite &Given) {
  const std::atomic_ref Number(Given.number);
  if (Number.load(std::memory_order_relaxed) == 0) {
    Books &Open = openBooks();
    std::scoped_lock Guard(Open.Lock);
    Open.Sites.push_back({whereIs(Given), Given.subject});
    Number.store(Open.Sites.size(), std::memory_order_relaxed);
  }
  return Number.load(std::memory_order_relaxed);
}

const Site &siteOf(const Entry &Known) {
  Books &Open = openBooks();
  std::scoped_lock Guard(Open.Lock);
  return Open.Sites[Known.SiteNumber - 1];
}

const Entry *entryOf(Object Obj) {
  const Entry *Head = findEntry(Obj);
  return Head && (Head->State == Fate::New || Head->State == Fate::Survived)
             ? Head
             : nullptr;
}

/// The small object that was last recorded around \p Inside, and its entry.
std::pair<Object, const Entry *> findRecorded(Place Inside) {
  const Entry *Own = findEntry(Inside);
  if (!Own)
    return {};
  const size_t Distance = Own->State == Fate::NotAHeader ? Own->Words : 0;
  const Entry *Head = Own - Distance;
  if (Head->State == Fate::NotAHeader || Head->Words <= Distance)
    return {};
  return {Object::headedAt(wordOfBit(bitOf(Inside) - Distance)), Head};
}

/// Records what a trace has done with \p Obj, which it was free to move. One
/// that it has kept in place is forwarded to itself.
void follow(Object Obj, Entry &Head) {
  const Header H = Obj.header();
  Head.State = H.isForwarded() ? Fate::Survived : Fate::Died;
  if (!H.isForwarded() || Object::forwardedTo(H) == Obj)
    return;
  std::copy_n(&Head, Head.Words, &makeEntry(Object::forwardedTo(H)));
  Head.State = Fate::Moved;
}

void forEachSurvivor(BlockIndex Index, void (*Visit)(Object, Entry &)) {
  STILL_ASSERT_STOPPED();
  Word *const First = theHeap().start(Index);
  Entry *const Entries = findEntry(First);
  for (size_t I = 0; Entries && I < BlockWords; ++I)
    if (Entries[I].State == Fate::Survived)
      Visit(Object::headedAt(First + I), Entries[I]);
}

} // namespace

std::string whereIs(const StillSite &Given) {
  return Given.file +
         (Given.line != 0 ? ":" + std::to_string(Given.line) : "") + " in '" +
         Given.function + "'";
}

void record(Object Obj, StillSite &MadeAt) {
  Entry &Head = makeEntry(Obj);
  const size_t Words = objectWords(Obj);
  const bool IsSmall = !isLarge(theHeap().kinds().at(Obj));
  for (size_t I = HeaderWords; I < Words; ++I)
    if (Entry *Field = IsSmall ? &Head + I : findEntry(Obj.storage() + I))
      *Field = {0, 0, 0, static_cast<uint16_t>(IsSmall ? I : 0), {}};
  Head = {numberSite(MadeAt), 0, 0,
          static_cast<uint16_t>(IsSmall ? Words : HeaderWords), Fate::New};

  Books &Open = openBooks();
  std::scoped_lock Guard(Open.Lock);
  Head.Serial = ++Open.LastSerial;
  Open.NewObjects.push_back(Obj);
}

const Site *birthplace(Object Obj) {
  const Entry *Head = entryOf(Obj);
  return Head ? &siteOf(*Head) : nullptr;
}

Object findLive(Place Inside) {
  const Heap &H = theHeap();
  const BlockKind Kind = H.kinds().at(Inside);
  if (Kind == BlockKind::Free)
    return {};
  if (isLarge(Kind))
    return findObjectAround(Inside);
  if (const auto [Obj, Head] = findRecorded(Inside);
      Head && Head->State == Fate::New)
    return Obj;
  // Only a pause can list the headers of young objects.
  return isOld(Kind) && H.Occupied.test(bitOf(Inside))
             ? findObjectAround(Inside)
             : Object();
}

bool isGone(Place Inside) {
  return theHeap().kinds().at(Inside) == BlockKind::Free ||
         (loadRacing(wordOfBit(bitOf(Inside))) == PoisonWord &&
          options().Stress != 0 && !findLive(Inside));
}

std::optional<Grave> findGrave(Place Inside) {
  const auto [Obj, Head] = findRecorded(Inside);
  if (!Head)
    return std::nullopt;
  return Grave{siteOf(*Head), Obj.start(), Head->State == Fate::Moved};
}

void watch(Slot Raw, Object Target, StillSite &Writer) {
  const Entry *Head = entryOf(Target);
  if (!Head)
    return;
  Entry &Field = makeEntry(Raw);
  Field = {numberSite(Writer), Head->Serial, digestOf(Raw.loadRacing().bits()),
           Field.State == Fate::NotAHeader ? Field.Words : uint16_t{0},
           Fate::NotAHeader};
}

void unwatch(Slot Raw) {
  if (Entry *Field = findEntry(Raw); Field && Field->State == Fate::NotAHeader)
    Field->SiteNumber = 0;
}

const Site *findBrokenWatch(Slot Raw) {
  const Entry *Field = findEntry(Raw);
  if (!Field || Field->State != Fate::NotAHeader || Field->SiteNumber == 0)
    return nullptr;
  const Value Held = Raw.loadRacing();
  const Object Holder = findLive(Raw);
  if (Field->Digest != digestOf(Held.bits()) || !Holder || !entryOf(Holder))
    return nullptr;
  const Object Target = findLive(owningWord(theHeap().Values.masked(Held)));
  const Entry *Head = Target ? entryOf(Target) : nullptr;
  return Head && Head->Serial == Field->Serial ? nullptr : &siteOf(*Field);
}

uint64_t epoch() { return Epoch; }

void followMinorCollection(bool HasTraced) {
  STILL_ASSERT_STOPPED();
  ++Epoch;
  Books *Open = OpenBooks.load(std::memory_order_relaxed);
  if (!Open)
    return;
  const Heap &H = theHeap();
  for (Object Obj : Open->NewObjects) {
    Entry &Head = *findEntry(Obj);
    const BlockKind Kind = H.kinds().at(Obj);
    if (HasTraced && isMovable(Obj, Kind))
      follow(Obj, Head);
    else if (HasTraced && Kind == BlockKind::YoungLarge &&
             !H.blockOf(Obj).Reached.load(std::memory_order_relaxed))
      Head.State = Fate::Died;
    else
      Head.State = Fate::Survived;
  }
  Open->NewObjects.clear();
}

void followEvacuation(BlockIndex Index) { forEachSurvivor(Index, follow); }

void followMarking() {
  if (OpenBooks.load(std::memory_order_relaxed))
    for (BlockIndex Index : BlockRun{BlockIndex::First, theHeap().frontier()})
      forEachSurvivor(Index, [](Object Obj, Entry &Head) {
        if (!isMarked(Obj))
          Head.State = Fate::Died;
      });
}

} // namespace stillpoint::gc::ledger
