// STILL_NEW and STILL_NEW_ARRAY for C++. Include <stillpoint/gc.h> for them.
#ifndef STILLPOINT_NEW_H
#define STILLPOINT_NEW_H

#ifndef STILLPOINT_GC_H
#error "include <stillpoint/gc.h>, which includes this file"
#endif

// A C++ program may have included gc.h as it would any C header.
extern "C++" {

#include <new>
#include <type_traits>

// The lambdas let these stand outside a function, and keep T as it was spelt.
#define STILL_NEW(...)                                                         \
  ::stillpoint::detail::construct(                                             \
      [] { return STILL_DETAIL_ALLOCATE(1, 0, __VA_ARGS__); }())

#define STILL_NEW_ARRAY(T, count)                                              \
  ::stillpoint::detail::constructArray(                                        \
      [](uint64_t still_count) {                                               \
        return STILL_DETAIL_ALLOCATE(still_count, 0, T);                       \
      },                                                                       \
      (count))

namespace stillpoint::detail {

/// Clang lists the members of a class with constructors only if asked for them.
template <typename T> [[gnu::always_inline]] inline void showMembers() {
  if constexpr (std::is_class_v<T>) {
    STILL_DETAIL_MEMBERS(T);
  }
}

template <typename T> void destroy(T &Value) {
  if constexpr (std::is_array_v<T>)
    for (std::size_t I = std::extent_v<T>; I != 0; --I)
      detail::destroy(Value[I - 1]);
  else
    Value.T::~T();
}

template <typename T> void finalize(StillRef First, StillRef Count) {
  for (auto I = (uintptr_t)Count; I != 0; --I)
    detail::destroy(((T *)First)[I - 1]);
}

/// A number is an address outside the heap, and so can be a finalizer's data.
template <typename T> void destroyWhenDead(T STILL_GC *First, uint64_t Count) {
  if constexpr (!std::is_trivially_destructible_v<T>)
    still_add_finalizer((StillRef)First, finalize<T>, (StillRef)Count);
}

/// Zeroed memory needs no trivial constructor, whose `this` would expose it.
template <typename T, typename... Argument>
[[gnu::always_inline]] inline T STILL_GC *construct(T STILL_GC *Object,
                                                    Argument &&...Arguments) {
  showMembers<T>();
  if constexpr (sizeof...(Argument) == 0) {
    if constexpr (!std::is_trivially_default_constructible_v<T>)
      ::new ((void *)Object) T();
  } else if constexpr (std::is_aggregate_v<T>) {
    ::new ((void *)Object) T{static_cast<Argument &&>(Arguments)...};
  } else {
    ::new ((void *)Object) T(static_cast<Argument &&>(Arguments)...);
  }
  detail::destroyWhenDead<T>(Object, 1);
  return Object;
}

template <typename T>
[[gnu::always_inline]] inline T STILL_GC *constructEach(T STILL_GC *First,
                                                        uint64_t Count) {
  showMembers<T>();
  if constexpr (!std::is_trivially_default_constructible_v<T>)
    ::new ((void *)First) T[Count]();
  detail::destroyWhenDead<T>(First, Count);
  return First;
}

template <typename Allocator>
[[gnu::always_inline]] inline auto constructArray(Allocator Allocate,
                                                  uint64_t Count) {
  return detail::constructEach(Allocate(Count), Count);
}

} // namespace stillpoint::detail
}

#endif
