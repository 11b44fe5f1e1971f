// The one-word types that the collector computes with.
//
// An Object, a Slot and a Value are all words, but none converts to another, so
// that mixing them up does not compile. A `Word *` is only ever raw storage,
// such as a hole or a block, and a `Word` is an address or a number. Lists of
// any of them are kept in OwnVectors; OwnCards.h says why.
#ifndef STILLPOINT_RUNTIME_HEAP_WORDS_H
#define STILLPOINT_RUNTIME_HEAP_WORDS_H

#include "base/OwnCards.h"

#include <stillpoint/abi/Header.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace stillpoint::gc {

using Word = uintptr_t;
using contract::Header;
using contract::HeaderBytes;
using contract::HeaderWords;
using contract::WordBytes;
using contract::wordsFor;

inline Word *wordAt(Word Address) { return reinterpret_cast<Word *>(Address); }

/// The word that decides which object \p Address belongs to. An object owns one
/// past its end, which is also where the next one's header is.
inline Word *owningWord(Word Address) {
  return wordAt((Address - 1) & ~(WordBytes - 1));
}

/// These two are for words that threads share with no ordering of their own.
template <typename T> T loadRelaxed(const T *Address) {
  T Loaded;
  __atomic_load(Address, &Loaded, __ATOMIC_RELAXED);
  return Loaded;
}
template <typename T>
void storeRelaxed(T *Address, std::type_identity_t<T> Stored) {
  __atomic_store(Address, &Stored, __ATOMIC_RELAXED);
}

/// Reads a word that the program may be writing, perhaps as raw bytes.
[[gnu::no_sanitize("thread")]] inline Word loadRacing(const Word *Address) {
  return *static_cast<const volatile Word *>(Address);
}

/// What a slot holds: a reference or an immediate, in the program's Encoding.
class Value {
public:
  constexpr Value() = default;
  constexpr explicit Value(Word Bits) : Bits(Bits) {}
  static Value of(const void *Reference) {
    return Value(reinterpret_cast<Word>(Reference));
  }

  constexpr bool operator==(const Value &) const = default;
  constexpr Word bits() const { return Bits; }
  constexpr bool isNull() const { return Bits == 0; }
  /// The form in which the C API passes it.
  void *pointer() const { return wordAt(Bits); }

private:
  Word Bits = 0;
};

/// A word that may hold a Value: a field of an object, or a root.
class Slot {
public:
  constexpr Slot() = default;
  constexpr explicit Slot(Word *Storage) : Storage(Storage) {}
  static Slot at(Word Address) { return Slot(wordAt(Address)); }
  static Slot at(void *Address) { return Slot(static_cast<Word *>(Address)); }

  auto operator<=>(const Slot &) const = default;
  explicit operator bool() const { return Storage != nullptr; }
  Slot operator+(size_t Words) const { return Slot(Storage + Words); }
  size_t operator-(Slot Lower) const { return Storage - Lower.Storage; }
  Word *storage() const { return Storage; }

  /// The caller is the only thread that uses the slot now.
  Value load() const { return Value(*Storage); }
  void store(Value New) const { *Storage = New.bits(); }
  /// Other threads may be using it too, a whole word at a time.
  Value loadShared() const { return Value(loadRelaxed(Storage)); }
  void storeShared(Value New) const { storeRelaxed(Storage, New.bits()); }
  /// The program may be writing it, in any way.
  Value loadRacing() const { return Value(gc::loadRacing(Storage)); }

private:
  Word *Storage = nullptr;
};

/// An object, known by the address of its header; or null.
class Object {
public:
  constexpr Object() = default;
  static Object headedAt(Word *HeaderWord) { return Object(HeaderWord); }
  static Object startingAt(Word Start) {
    return Object(wordAt(Start - HeaderBytes));
  }
  static Object startingAt(const void *Start) {
    return startingAt(reinterpret_cast<Word>(Start));
  }
  /// The copy that a forwarded header names.
  static Object forwardedTo(Header Forwarded) {
    return Object(wordAt(Forwarded.bits()));
  }

  auto operator<=>(const Object &) const = default;
  explicit operator bool() const { return Storage != nullptr; }

  /// The header, followed by the fields.
  Word *storage() const { return Storage; }
  /// The address of field 0, which is how the program names the object.
  Word start() const { return reinterpret_cast<Word>(Storage + HeaderWords); }
  void *pointer() const { return Storage + HeaderWords; }
  Slot field(size_t Index) const { return Slot(Storage + HeaderWords + Index); }

  Header header() const { return Header(loadRelaxed(Storage)); }
  /// No other thread may be using the header.
  void setHeader(Header New) const { *Storage = New.bits(); }
  /// Other threads may be changing other flags.
  void addFlag(Header::Flag Added) const {
    __atomic_fetch_or(Storage, Added, __ATOMIC_RELAXED);
  }
  void removeFlag(Header::Flag Removed) const {
    __atomic_fetch_and(Storage, ~Word{Removed}, __ATOMIC_RELAXED);
  }

  /// The header that forwards another object to this one.
  Header forwardingHeader() const {
    return Header(reinterpret_cast<Word>(Storage));
  }
  /// Makes \p Held, which refers into this object, refer to the same place in
  /// \p Copy. Adding the distance keeps any tag.
  Value redirect(Value Held, Object Copy) const {
    return Value(Held.bits() + (Copy.start() - start()));
  }

private:
  explicit Object(Word *Storage) : Storage(Storage) {}

  Word *Storage = nullptr;
};

static_assert(sizeof(Value) == WordBytes && sizeof(Slot) == WordBytes &&
              sizeof(Object) == WordBytes);

/// The parameter of a function that asks only where something lies. An object
/// lies at its header. A Value is no address until it has been decoded.
struct Place {
  Place(const void *Pointer) : Address(reinterpret_cast<Word>(Pointer)) {}
  Place(Slot Field) : Place(Field.storage()) {}
  Place(Object Obj) : Place(Obj.storage()) {}

  Word Address;
};

inline Word addressOf(Place Where) { return Where.Address; }

/// The slots or blocks from Begin up to End.
template <typename T> struct Interval {
  struct iterator {
    T operator*() const { return At; }
    void operator++() { At = At + 1; }
    bool operator==(const iterator &) const = default;
    T At;
  };
  static Interval counted(T First, size_t Count) {
    return {First, First + Count};
  }

  iterator begin() const { return {Begin}; }
  iterator end() const { return {End}; }
  size_t size() const { return End - Begin; }

  T Begin;
  T End;
};

using SlotRange = Interval<Slot>;

} // namespace stillpoint::gc

#endif
