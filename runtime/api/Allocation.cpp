// Every way to make an object, but for the bump that compiled code inlines.
#include "api/OutOfMemory.h"
#include "barrier/Barrier.h"
#include "collector/Collector.h"
#include "exceptions/Backtrace.h"
#include "heap/Exposure.h"
#include "heap/Lookup.h"

#include <stillpoint/handles.h>

using namespace stillpoint;
using namespace stillpoint::gc;

namespace {

/// What an allocation is to make.
struct Shape {
  Shape(uint64_t Tag, uint64_t Refs, uint64_t Bytes) : Bits(0) {
    if (Refs <= Header::RefsField.largest() && Bytes <= MaxBytes)
      Words = HeaderWords + Refs + wordsFor(Bytes);
    Bits = Header::prefix(Tag, Refs, Words <= MaxSmallWords ? Words : 0);
  }
  Shape(const StillLayout &Layout, uint64_t Tag, uint64_t Count)
      : Bits(Header::described(Tag, addressOf(&Layout))), Count(Count) {
    if (const auto Bytes = contract::checkedFieldBytes(Layout, Count);
        Bytes && *Bytes <= MaxBytes)
      Words = HeaderWords + wordsFor(*Bytes);
  }

  static Shape untyped(uint64_t Tag, uint64_t Bytes) {
    Shape Made(Tag, 0, Bytes);
    Made.Bits = Header::masked(Tag, 0, Made.Bits.words()).with(Header::Special);
    return Made;
  }

  uint64_t bytes() const {
    return Words == Absurd ? UINT64_MAX : Words * WordBytes;
  }

  /// Gives \p Obj, whose fields are zero, this shape.
  Object stamp(Object Obj) const {
    Obj.setHeader(Bits);
    if (Bits.hasLayout())
      contract::setElementCount(Bits.layout(), Obj.start(), Count);
    return Obj;
  }

  static constexpr uint64_t MaxBytes = uint64_t{1} << 62;
  static constexpr size_t Absurd = SIZE_MAX / 2;
  Header Bits;
  size_t Words = Absurd;
  uint64_t Count = 0;
};

[[gnu::noinline]] Object allocateLarge(const Shape &Wanted) {
  Collector &C = theCollector();
  const size_t Count = blocksForLarge(Wanted.Words);
  if (Wanted.bytes() <= theHeap().limitBytes())
    C.payFor(Thread::current(), Count * BlockBytes);
  C.catchUp();
  std::optional<BlockIndex> Head;
  insistOn(Wanted.bytes(), [&](Heap::Taker Who) {
    return (Head = theHeap().take(Count, BlockKind::Free, Who)).has_value();
  });
  return C.allocator().makeLarge(Thread::current(), *Head, Wanted.Words,
                                 [&](Object Obj) { Wanted.stamp(Obj); });
}

[[gnu::noinline]] Word *takeFixedRoom(size_t Bytes) {
  Collector &C = theCollector();
  C.payFor(Thread::current(), Bytes);
  Word *Room = nullptr;
  insistOn(Bytes, [&](Heap::Taker Who) {
    return (Room = C.allocator().allocateFixed(Bytes / WordBytes, Who)) !=
           nullptr;
  });
  return Room;
}

enum class Placement : uint8_t { Movable, Fixed };

[[gnu::always_inline]] inline Object place(const Shape &Wanted,
                                           Placement Where) {
  Thread &Self = Thread::current();
  Self.safepoint();
  if (Wanted.Words > MaxSmallWords) [[unlikely]]
    return allocateLarge(Wanted);

  const bool Aligned = needsAlignment(Wanted.Bits);
  const size_t Bytes = (Wanted.Words + Aligned) * WordBytes;
  Word *Room = nullptr;
  if (Where == Placement::Fixed) {
    Room = takeFixedRoom(Bytes);
  } else {
    if (Self.cursor + Bytes > Self.allocationLimit()) [[unlikely]]
      refillMutator(Self, Bytes);
    Room = wordAt(std::exchange(Self.cursor, Self.cursor + Bytes));
  }
  std::memset(Room, 0, Bytes);
  return Wanted.stamp(Aligned ? alignObject(Room, Wanted.Words)
                              : Object::headedAt(Room));
}

[[gnu::always_inline]] inline Object
allocate(const Shape &Wanted, Placement Where = Placement::Movable) {
  const Object Obj = place(Wanted, Where);
  if (hasAmbiguousWords(Wanted.Bits)) [[unlikely]] {
    expose(Obj.start());
    if (Wanted.Bits.isUntyped())
      logUntracked(Obj);
  }
  return Obj;
}

/// The shape of a copy of \p Obj for still_resize.
Shape resizedShape(Object Obj, uint64_t Count) {
  const Header H = Obj.header();
  if (H.hasLayout())
    return {H.layout(), H.tag(), Count};
  if (H.isUntyped())
    return Shape::untyped(H.tag(), Count);
  const bool IsMask = H.form() == STILL_FORM_MASK;
  const uint64_t Refs = IsMask ? std::popcount(H.refs()) : H.refs();
  if (IsMask && H.refs() != (Word{1} << Refs) - 1)
    fatal("still_resize: the object's layout has no tail");
  if (fieldsOf(Obj).size() == Refs)
    return {H.tag(), Count, 0};
  return {H.tag(), Refs, Count};
}

} // namespace

void stillpoint::refillMutator(Thread &Self, uint64_t Bytes) {
  const Options &Settings = options();
  // Under stress every allocation comes here.
  size_t Grant = Settings.Stress != 0    ? Bytes
                 : Settings.Nursery != 0 ? Settings.Nursery
                                         : BlockBytes;
  Grant = std::clamp<size_t>(Grant, Bytes, BlockBytes);
  if (Grant == BlockBytes && Allocator::moveToNextHole(Self, Bytes))
    return;
  Collector &C = theCollector();
  C.payFor(Self, Grant);
  insistOn(Bytes, [&](Heap::Taker Who) {
    // A handler gets no more than it asks for, which the program could inherit.
    return C.allocator().extendBuffer(
        Self, Bytes, Who == Heap::Taker::Handler ? Bytes : Grant, Who);
  });
}

StillRef still_alloc(uint64_t Refs, uint64_t Bytes) {
  return still_alloc_tagged(0, Refs, Bytes);
}

StillRef still_alloc_tagged(uint64_t Tag, uint64_t Refs, uint64_t Bytes) {
  RuntimeScope Running;
  return Running.result(allocate({Tag, Refs, Bytes}).pointer());
}

StillRef still_alloc_object(const StillLayout *Layout, uint64_t Tag,
                            uint64_t Count) {
  RuntimeScope Running;
  return Running.result(allocate({*Layout, Tag, Count}).pointer());
}

StillRef still_alloc_fixed(const StillLayout *Layout, uint64_t Tag,
                           uint64_t Count) {
  RuntimeScope Running;
  return Running.result(
      allocate({*Layout, Tag, Count}, Placement::Fixed).pointer());
}

StillRef still_alloc_untyped(uint64_t Bytes) {
  RuntimeScope Running;
  return Running.result(allocate(Shape::untyped(0, Bytes)).pointer());
}

StillRef still_resize(StillRef Start, uint64_t Count) {
  RuntimeScope Running;
  const Shape Wanted = resizedShape(Object::startingAt(Start), Count);
  const BlockKind Kind = theHeap().kinds().ofReferent(addressOf(Start));
  const Word Tag = theHeap().Values.usualTag();
  Persistent<char> Held(static_cast<char *>(Start) + Tag);
  const Object Copy = allocate(
      Wanted, Kind == BlockKind::Fixed ? Placement::Fixed : Placement::Movable);
  const Object Source = Object::startingAt(Held.get() - Tag);
  uint64_t Bytes =
      (std::min(objectWords(Source), Wanted.Words) - HeaderWords) * WordBytes;
  if (const Header H = Wanted.Bits; H.hasLayout() && H.layout().element)
    Bytes = std::min(Bytes, contract::fieldBytes(H.layout(), Count));
  still_copy(Copy.pointer(), Source.pointer(), Bytes);
  return Running.result(Wanted.stamp(Copy).pointer());
}

StillRef still_ephemeron(StillRef Key, StillRef Kept) {
  RuntimeScope Running;
  Persistent<void> HeldKey(Key);
  Persistent<void> HeldValue(Kept);
  const Object Ephemeron = allocate({0, 0, 2 * WordBytes});
  Ephemeron.setHeader(Ephemeron.header().with(Header::Special));
  keyOf(Ephemeron).store(Value::of(HeldKey.get()));
  valueOf(Ephemeron).store(Value::of(HeldValue.get()));
  return Running.result(Ephemeron.pointer());
}
