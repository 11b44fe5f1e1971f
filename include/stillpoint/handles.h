// Handles that free themselves, for runtime libraries in C++.
#ifndef STILLPOINT_HANDLES_H
#define STILLPOINT_HANDLES_H

#include <stillpoint/native.h>

#include <utility>

namespace stillpoint {

/// Names a root that something else owns.
template <typename T> class Local {
public:
  explicit Local(StillHandle *Handle) : Handle(Handle) {}

  /// The result is good until the next call that may collect.
  T *get() const { return static_cast<T *>(still_handle_get(Handle)); }
  T *operator->() const { return get(); }
  void set(T *Object) const { still_handle_set(Handle, Object); }

protected:
  StillHandle *Handle;
};

/// Owns one root.
template <typename T> class Persistent : public Local<T> {
public:
  explicit Persistent(T *Object = nullptr)
      : Local<T>(still_handle_new(Object)) {}
  Persistent(Persistent &&Other) noexcept
      : Local<T>(std::exchange(Other.Handle, nullptr)) {}
  Persistent &operator=(Persistent &&Other) noexcept {
    std::swap(this->Handle, Other.Handle);
    return *this;
  }
  ~Persistent() { still_handle_free(this->Handle); }
};

/// Owns the roots that it has made.
class HandleScope {
public:
  HandleScope() = default;
  HandleScope(const HandleScope &) = delete;
  HandleScope &operator=(const HandleScope &) = delete;
  ~HandleScope() { still_scope_close(&Scope); }

  template <typename T> Local<T> hold(T *Object) {
    return Local<T>(still_scope_handle(&Scope, Object));
  }

private:
  StillScope Scope = {};
};

} // namespace stillpoint

#endif
