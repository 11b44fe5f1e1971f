// Collected C++ classes and containers; see docs/c-and-cpp.md. Like gc.h, this
// makes every function in the file managed. It needs C++17.
#ifndef STILLPOINT_OBJECTS_H
#define STILLPOINT_OBJECTS_H

#include <stillpoint/gc.h>

#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

namespace stillpoint {

/// \p Reference as a plain pointer, through which methods can be called. From
/// then on the object stays in place, and such pointers keep it alive too.
template <typename T> T *raw(T STILL_GC *Reference) { return (T *)Reference; }

/// A reference whose `->` reaches methods, which that of `T STILL_GC *` cannot.
/// It is one word and trivially copyable, and the two convert freely.
template <typename T> class Ref {
public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  template <typename U,
            typename = std::enable_if_t<std::is_convertible_v<U *, T *>>>
  Ref(U STILL_GC *Object) : Object(Object) {}
  template <typename U,
            typename = std::enable_if_t<std::is_convertible_v<U *, T *>>>
  Ref(Ref<U> Other) : Object(Other.get()) {}
  /// From `this`, or from the result of a dynamic_cast.
  explicit Ref(T *Object) : Object((T STILL_GC *)Object) {}

  T STILL_GC *get() const { return Object; }
  operator T STILL_GC *() const { return Object; }
  T *operator->() const { return (T *)Object; }
  T &operator*() const { return *(T *)Object; }

private:
  T STILL_GC *Object = nullptr;
};

/// A new collected T. If its destructor does anything, it runs as a finalizer.
template <typename T, typename... Argument>
Ref<T> make(Argument &&...Arguments) {
  return detail::construct<T>(STILL_DETAIL_ALLOCATE(1, 0, T),
                              std::forward<Argument>(Arguments)...);
}

/// Puts a standard container's memory in the collected heap, so that a cycle
/// which runs through the container dies.
template <typename T> struct Allocator {
  using value_type = T;

  Allocator() = default;
  template <typename U> Allocator(const Allocator<U> &) {}

  /// The C++ library relinks the nodes of lists and trees in native code.
  T *allocate(std::size_t Count) {
    detail::showMembers<T>();
    return (T *)STILL_DETAIL_ALLOCATE(Count, 1, T);
  }
  void deallocate(T *, std::size_t) {}

  template <typename U> bool operator==(const Allocator<U> &) const {
    return true;
  }
  template <typename U> bool operator!=(const Allocator<U> &) const {
    return false;
  }
};

} // namespace stillpoint

template <typename T> struct std::hash<stillpoint::Ref<T>> {
  std::size_t operator()(stillpoint::Ref<T> Key) const noexcept {
    return (std::size_t)Key.get();
  }
};

#endif
