// Every way to make an object, but for the bump that compiled code inlines.
#include "collector/Collector.h"
#include "exceptions/Backtrace.h"
#include "heap/Lookup.h"

#include <stillpoint/handles.h>

using namespace stillpoint;
using namespace stillpoint::heap;

namespace {

/// A larger object is born old, so that no minor collection has to scan it.
constexpr size_t MaxYoungWords = 512 * KiB / WordBytes;
constexpr uint64_t TagMask = (1 << STILL_HEADER_TAG_BITS) - 1;

std::atomic<StillOutOfMemoryHandler> OutOfMemoryHandler = nullptr;

/// Returns if the allocation is to be tried again.
[[gnu::cold]] void runOutOfMemory(uint64_t Bytes) {
  Heap &H = theHeap();
  // A handler may leave by any route, so only ever deeper calls show that it is
  // itself running out.
  constexpr unsigned DeepestNesting = 16;
  static constinit thread_local Word LastFrame = 0;
  static constinit thread_local unsigned Nesting = 0;
  const Word Frame = addressOf(__builtin_frame_address(0));
  Nesting = Frame < LastFrame ? Nesting + 1 : 0;
  LastFrame = Frame;
  if (StillOutOfMemoryHandler Handler = OutOfMemoryHandler.load();
      Handler && Nesting < DeepestNesting) {
    H.lendReserve(true);
    if (Handler(Bytes) != 0)
      return;
  }
  fatalWithBacktrace("out of memory: cannot allocate " + std::to_string(Bytes) +
                     " bytes, with " + std::to_string(H.usedBytes() / KiB) +
                     " KiB of the heap in use and a limit of " +
                     std::to_string(H.limitBytes() / KiB) + " KiB");
}

/// Repeats \p Attempt, which allocates \p Bytes, until it succeeds.
template <typename Function> auto insistOn(uint64_t Bytes, Function Attempt) {
  for (;; runOutOfMemory(Bytes)) {
    if (Bytes > theHeap().limitBytes())
      continue;
    if (auto Result = Attempt()) [[likely]]
      return Result;
    // Other threads may take what a collection frees, so try more than once.
    for (unsigned Tries = 0; Tries < 2; ++Tries) {
      TheCollector->collect(Collector::Request::LastResort);
      if (auto Result = Attempt())
        return Result;
    }
  }
}

/// Collects first, if the budget or the stress option says so.
void payFor(Thread &Self, size_t Bytes) {
  Collector &C = *TheCollector;
  uint64_t &Left = Self.mutator()->AllocationsLeft;
  const bool IsStressed = C.Settings.Stress != 0 && Left-- == 0;
  if (IsStressed)
    Left = C.Settings.Stress - 1;
  if (C.Young.spend(Bytes) && !IsStressed)
    return;
  C.collect(Collector::Request::Paced);
  C.Young.spend(Bytes);
}

/// What an allocation is to make.
struct Shape {
  Shape(uint64_t Tag, uint64_t Refs, uint64_t Bytes) : Bits(0) {
    if (Refs >> STILL_HEADER_REFS_BITS == 0 && Bytes <= MaxBytes)
      Words = 1 + Refs + wordsFor(Bytes);
    Bits =
        Header::prefix(Tag & TagMask, Refs, Words <= MaxSmallWords ? Words : 0);
  }
  Shape(const StillLayout &Layout, uint64_t Tag, uint64_t Count)
      : Bits(Header::described(Tag & TagMask, Layout)), Count(Count) {
    uint64_t Tail = 0;
    if ((!Layout.element ||
         !__builtin_mul_overflow(Count, Layout.element->size, &Tail)) &&
        Tail <= MaxBytes)
      Words = 1 + wordsFor(Layout.size + Tail);
  }

  uint64_t bytes() const {
    return Words == Absurd ? UINT64_MAX : Words * WordBytes;
  }

  /// Makes the object in zeroed \p Space.
  Word *stamp(Word *Space) const {
    *Space = Bits.bits();
    if (Bits.hasLayout() && Bits.layout().element)
      std::memcpy(reinterpret_cast<char *>(Space + 1) +
                      Bits.layout().count_offset,
                  &Count, sizeof(Count));
    return Space;
  }

  static constexpr uint64_t MaxBytes = uint64_t{1} << 62;
  static constexpr size_t Absurd = SIZE_MAX / 2;
  Header Bits;
  size_t Words = Absurd;
  uint64_t Count = 0;
};

[[gnu::noinline]] Word *allocateLarge(Thread &Self, const Shape &Wanted) {
  Collector &C = *TheCollector;
  Heap &H = theHeap();
  const size_t Count = blocksFor(Wanted.Words + 1);
  if (Wanted.bytes() <= H.limitBytes())
    payFor(Self, Count * BlockBytes);
  // One pause cannot pay for an object of any size.
  while (C.Major.isBehind() && C.PausedCount.load() <= 0)
    C.collect(Collector::Request::Paced);
  // Until the blocks have a kind, collections pass them by.
  const size_t Head = *insistOn(Wanted.bytes(), [&] {
    return H.take(Count, BlockKind::Free, Heap::Taker::Program);
  });
  Word *Object = largeObjectAt(Head);
  auto Zero = [&] {
    for (size_t I = Head; I < Head + Count; ++I)
      if (!H.block(I).Untouched)
        std::fill(H.start(I), std::min(H.start(I + 1), Object + Wanted.Words),
                  0);
  };
  const bool IsYoung = Wanted.Words <= MaxYoungWords;
  if (IsYoung)
    Zero();
  else
    Self.blocking(Zero);

  H.block(Head).Words = Wanted.Words;
  Wanted.stamp(Object);
  if (IsYoung) {
    H.fill(H.Logged, Head, true, Count);
    C.Young.addLarge(Head);
  } else {
    C.Old.adoptLarge(Head);
    C.BytesBesideNursery.fetch_add(Wanted.bytes(), std::memory_order_relaxed);
  }
  H.setKind(Head, IsYoung ? BlockKind::YoungLarge : BlockKind::Large, Count);
  return Object;
}

enum class Placement : uint8_t { Movable, Fixed };

[[gnu::always_inline]] inline Word *
allocate(const Shape &Wanted, Placement Where = Placement::Movable) {
  Thread &Self = Thread::current();
  Self.safepoint();
  if (Wanted.Words > MaxSmallWords) [[unlikely]]
    return allocateLarge(Self, Wanted);

  const bool Aligned = needsAlignment(Wanted.Bits);
  const size_t Bytes = (Wanted.Words + Aligned) * WordBytes;
  Word *Space = nullptr;
  if (Where == Placement::Fixed) {
    payFor(Self, Bytes);
    Space = insistOn(
        Bytes, [&] { return TheCollector->allocateFixed(Bytes / WordBytes); });
    TheCollector->BytesBesideNursery.fetch_add(Bytes,
                                               std::memory_order_relaxed);
  } else {
    if (Self.cursor + Bytes > Self.allocationLimit()) [[unlikely]]
      refillMutator(Self, Bytes);
    Space = wordAt(std::exchange(Self.cursor, Self.cursor + Bytes));
  }
  std::memset(Space, 0, Bytes);
  return Wanted.stamp(Aligned ? alignObject(Space, Wanted.Words) : Space);
}

/// The shape of a copy of \p Object for still_resize.
Shape resizedShape(const Word *Object, uint64_t Count) {
  const Header H = Header::of(Object);
  if (H.hasLayout())
    return {H.layout(), H.tag(), Count};
  const uint64_t Refs =
      H.form() == STILL_FORM_MASK ? std::popcount(H.refs()) : H.refs();
  if (H.form() == STILL_FORM_MASK && H.refs() != (Word{1} << Refs) - 1)
    fatal("still_resize: the object's layout has no tail");
  if (objectWords(Object) == 1 + Refs)
    return {H.tag(), Count, 0};
  return {H.tag(), Refs, Count};
}

} // namespace

void stillpoint::refillMutator(Thread &Self, uint64_t Bytes) {
  Collector &C = *TheCollector;
  Mutator &State = *Self.mutator();
  // Under stress every allocation comes here.
  size_t Grant = C.Settings.Stress != 0    ? Bytes
                 : C.Settings.Nursery != 0 ? C.Settings.Nursery
                                           : BlockBytes;
  Grant = std::clamp<size_t>(Grant, Bytes, BlockBytes);
  payFor(Self, Grant);
  if (!State.Block ||
      Self.cursor + Grant > addressOf(State.Block + BlockWords)) {
    const size_t Index = *insistOn(Bytes, [&] { return C.Young.takeBlock(); });
    Collector::closeBuffer(Self);
    State.Block = theHeap().start(Index);
    Self.cursor = addressOf(State.Block);
  }
  Self.setAllocationLimit(Self.cursor + Grant);
}

StillRef still_alloc(uint64_t Refs, uint64_t Bytes) {
  return still_alloc_tagged(0, Refs, Bytes);
}

StillRef still_alloc_tagged(uint64_t Tag, uint64_t Refs, uint64_t Bytes) {
  RuntimeScope Running;
  return Running.result(allocate({Tag, Refs, Bytes}) + 1);
}

StillRef still_alloc_object(const StillLayout *Layout, uint64_t Tag,
                            uint64_t Count) {
  RuntimeScope Running;
  return Running.result(allocate({*Layout, Tag, Count}) + 1);
}

StillRef still_alloc_fixed(const StillLayout *Layout, uint64_t Tag,
                           uint64_t Count) {
  RuntimeScope Running;
  return Running.result(allocate({*Layout, Tag, Count}, Placement::Fixed) + 1);
}

StillRef still_resize(StillRef Start, uint64_t Count) {
  RuntimeScope Running;
  const Shape Wanted = resizedShape(objectStartingAt(Start), Count);
  const BlockKind Kind = theHeap().kinds().ofReferent(addressOf(Start));
  const Word Tag = theHeap().Values.usualTag();
  Persistent<char> Source(static_cast<char *>(Start) + Tag);
  Word *Copy = allocate(Wanted, Kind == BlockKind::Fixed ? Placement::Fixed
                                                         : Placement::Movable);
  const Word *Object = objectStartingAt(Source.get() - Tag);
  size_t Bytes = (std::min(objectWords(Object), Wanted.Words) - 1) * WordBytes;
  if (const Header H = Wanted.Bits; H.hasLayout() && H.layout().element)
    Bytes =
        std::min(Bytes, H.layout().size + (Count * H.layout().element->size));
  still_copy(Copy + 1, Object + 1, Bytes);
  return Running.result(Wanted.stamp(Copy) + 1);
}

StillRef still_ephemeron(StillRef Key, StillRef Value) {
  RuntimeScope Running;
  Persistent<void> HeldKey(Key);
  Persistent<void> HeldValue(Value);
  Word *Object = allocate({0, 0, 2 * WordBytes});
  *Object |= Header::Ephemeron;
  Object[EphemeronKey] = addressOf(HeldKey.get());
  Object[EphemeronValue] = addressOf(HeldValue.get());
  return Running.result(Object + 1);
}

void still_on_out_of_memory(StillOutOfMemoryHandler Handler) {
  OutOfMemoryHandler.store(Handler);
}
