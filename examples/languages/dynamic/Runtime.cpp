// The dynamic language's runtime library. Any C++ compiler builds it, with no
// plugin. The program calls it cooperatively, so references in its variables
// stay good; those in its containers need handles.

#include <stillpoint/handles.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

extern "C" [[noreturn]] void runtime_type_error() { // NOLINT(*-naming)
  std::fputs("type error\n", stderr);
  std::abort();
}

namespace {

using Value = StillRef;
constexpr int TagShift = 48;

struct Closure {
  static constexpr uint64_t Tag = 0xfffb;
  Value Captured;
  Value (*Code)(Value Captured, Value Argument);
};

struct String {
  static constexpr uint64_t Tag = 0xfffc;
  uint64_t Length;
  char *bytes() { return reinterpret_cast<char *>(this + 1); }
  std::string_view text() { return {bytes(), Length}; }
};

struct Array {
  static constexpr uint64_t Tag = 0xfffd;
  Value *Storage;
  uint64_t Length;
};

/// Open addressing. Each key is followed by its value.
struct Table {
  static constexpr uint64_t Tag = 0xfffe;
  Value *Slots;
  uint64_t Used;
};

uint64_t bitsOf(Value V) { return std::bit_cast<uint64_t>(V); }
uint64_t tagOf(Value V) { return bitsOf(V) >> TagShift; }

void *addressOf(Value V) {
  return std::bit_cast<void *>(bitsOf(V) & ((1ULL << TagShift) - 1));
}

template <typename T> Value box(T *Object) {
  return std::bit_cast<Value>(bitsOf(Object) | T::Tag << TagShift);
}

template <typename T> T *unbox(Value V) {
  if (tagOf(V) != T::Tag)
    runtime_type_error();
  return static_cast<T *>(addressOf(V));
}

double realOf(Value V) {
  if (!V || tagOf(V) >= Closure::Tag)
    runtime_type_error();
  return std::bit_cast<double>(bitsOf(V) - (1ULL << TagShift));
}

Value apply(Value Function, Value Argument) {
  auto *Callee = unbox<Closure>(Function);
  return Callee->Code(Callee->Captured, Argument);
}

/// An array or a table, which both begin with their only reference.
template <typename T> T *newContainer(uint64_t Slots) {
  auto *Container = static_cast<Value *>(still_alloc(1, sizeof(uint64_t)));
  still_store(Container, still_alloc(Slots, 0));
  return reinterpret_cast<T *>(Container);
}

/// Objects move, so their address cannot be their hash.
uint64_t hashOf(Value Key) {
  if (tagOf(Key) == String::Tag)
    return std::hash<std::string_view>()(unbox<String>(Key)->text());
  if (tagOf(Key) >= Closure::Tag)
    return still_identity_hash(addressOf(Key));
  return std::hash<double>()(realOf(Key));
}

bool sameKey(Value A, Value B) {
  return A == B || (tagOf(A) == String::Tag && tagOf(B) == String::Tag &&
                    unbox<String>(A)->text() == unbox<String>(B)->text());
}

/// The entry that holds `Key`, or the empty one where it belongs.
Value *findEntry(Value *Slots, Value Key) {
  const uint64_t Mask = still_ref_count(Slots) - 1;
  uint64_t Index = hashOf(Key) * 2 & Mask;
  while (Slots[Index] && !sameKey(Slots[Index], Key))
    Index = (Index + 2) & Mask;
  return &Slots[Index];
}

void growTable(Table *Self) {
  const uint64_t Count = still_ref_count(Self->Slots);
  auto *Larger = static_cast<Value *>(still_alloc(Count * 4, 0));
  for (Value *Entry = Self->Slots; Entry != Self->Slots + Count; Entry += 2)
    if (*Entry)
      still_copy(findEntry(Larger, *Entry), Entry, 2 * sizeof(Value));
  still_store(reinterpret_cast<Value *>(&Self->Slots), Larger);
}

} // namespace

// NOLINTBEGIN(*-naming)
extern "C" {

/// A string followed by a string or a number.
Value runtime_join(Value Left, Value Right) {
  char Digits[32];
  const std::string_view First = unbox<String>(Left)->text();
  const std::string_view Second =
      tagOf(Right) == String::Tag
          ? unbox<String>(Right)->text()
          : std::string_view(
                Digits,
                std::to_chars(Digits, std::end(Digits), realOf(Right)).ptr);
  const uint64_t Length = First.size() + Second.size();
  // The views point into the heap, and that keeps their strings in place.
  auto *Result = static_cast<String *>(still_alloc(0, sizeof(String) + Length));
  Result->Length = Length;
  std::ranges::copy(Second, std::ranges::copy(First, Result->bytes()).out);
  return box(Result);
}

void runtime_push(Value Target, Value Element) {
  auto *Self = unbox<Array>(Target);
  if (Self->Length == still_ref_count(Self->Storage))
    still_store(reinterpret_cast<Value *>(&Self->Storage),
                still_resize(Self->Storage, Self->Length * 2 + 4));
  still_store(&Self->Storage[Self->Length++], Element);
}

Value runtime_map(Value Source, Value Function) {
  auto *From = unbox<Array>(Source);
  Value Result = box(newContainer<Array>(From->Length));
  for (uint64_t I = 0; I != From->Length; ++I)
    runtime_push(Result, apply(Function, From->Storage[I]));
  return Result;
}

/// Sorts by the number that `Key` gives for each element.
void runtime_sort(Value Target, Value Key) {
  struct Item {
    std::pair<double, uint64_t> Order;
    stillpoint::Local<void> Element;
  };
  auto *Self = unbox<Array>(Target);
  stillpoint::HandleScope Scope;
  std::vector<Item> Items;
  for (uint64_t I = 0; I != Self->Length; ++I) {
    const auto Element = Scope.hold(Self->Storage[I]);
    Items.push_back({{realOf(apply(Key, Element.get())), I}, Element});
  }
  std::ranges::sort(Items, {}, &Item::Order);
  for (uint64_t I = 0; I != Items.size(); ++I)
    still_store(&Self->Storage[I], Items[I].Element.get());
}

Value runtime_new_table() { return box(newContainer<Table>(16)); }

Value runtime_get(Value Target, Value Key) {
  return findEntry(unbox<Table>(Target)->Slots, Key)[1];
}

void runtime_set(Value Target, Value Key, Value Element) {
  auto *Self = unbox<Table>(Target);
  if (Self->Used * 4 >= still_ref_count(Self->Slots))
    growTable(Self);
  Value *Entry = findEntry(Self->Slots, Key);
  Self->Used += !Entry[0];
  still_store(&Entry[0], Key);
  still_store(&Entry[1], Element);
}
}
// NOLINTEND(*-naming)
