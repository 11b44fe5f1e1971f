// What the C++ file of edge_programs.py starts with. It is precompiled.
#include "edge.h"

#include <algorithm>
#include <any>
#include <array>
#include <atomic>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

#ifdef NEVER_COLLECT
template <typename T> using Allocator = std::allocator<T>;
template <typename T, typename... Argument> T *make(Argument... Arguments) {
  return new T(Arguments...);
}
#else
#include <stillpoint/objects.h>
using stillpoint::Allocator;
using stillpoint::make;
#endif

struct Source {
  virtual Ref &held() = 0;
};

struct Symbol : Source {
  Symbol(const char *Name, Ref Held) : Name(Name), Held(Held) {}
  Ref &held() override { return Held; }

  std::string Name;
  Ref Held;
  std::optional<Ref> Maybe;
  std::function<Ref()> Getter;
  std::vector<Ref> Vector;
};

struct Collections {
  std::vector<Ref, Allocator<Ref>> Vector;
  std::list<Ref, Allocator<Ref>> List;
  std::map<int, Ref, std::less<>, Allocator<std::pair<const int, Ref>>> Map;
};
