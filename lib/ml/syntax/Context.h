// What every stage shares: memory, source files and the first error.
#ifndef STILLPOINT_LIB_ML_SYNTAX_CONTEXT_H
#define STILLPOINT_LIB_ML_SYNTAX_CONTEXT_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/StringSaver.h"

#include <string>
#include <vector>

// Tree nodes are aggregates, and each kind of node sets only its own members.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace stillpoint::ml {

using llvm::ArrayRef;
using llvm::SmallVector;
using llvm::SMLoc;
using llvm::StringRef;
using llvm::Twine;

/// The stages recurse over trees, on a stack that these limits cannot exhaust.
constexpr unsigned MaxNesting = 10'000;
constexpr unsigned MaxElements = 100'000; ///< Of a sequence, list or tuple.
constexpr unsigned MaxTypeSize = 10'000;

struct Position {
  StringRef File;
  unsigned Line, Column; ///< From 1.
};

/// A stage that meets an error records it and goes on with placeholders, doing
/// as little as it can. The next stage does not run.
class Context {
public:
  Context() = default;
  Context(const Context &) = delete;
  Context &operator=(const Context &) = delete;
  ~Context();

  /// A new T that lives as long as the context.
  template <typename T> T *make(T Value = {}) {
    T *Object = new (Memory.Allocate<T>()) T(std::move(Value));
    Objects.push_back({Object, [](void *P) { static_cast<T *>(P)->~T(); }});
    return Object;
  }
  StringRef save(const Twine &Text) { return Strings.save(Text); }

  /// Returns a copy of the text, into which locations point.
  StringRef addFile(StringRef Name, StringRef Text);
  Position position(SMLoc Loc) const;

  void error(SMLoc Loc, const Twine &Message);
  void unsupported(SMLoc Loc, const Twine &Constructs) {
    error(Loc, Constructs + " are not supported");
  }
  bool failed() const { return !FirstError.empty(); }
  StringRef firstError() const { return FirstError; }

  /// Counts one level of recursion while it lives.
  class Nested {
  public:
    Nested(Context &C, SMLoc Loc);
    Nested(const Nested &) = delete;
    Nested &operator=(const Nested &) = delete;
    ~Nested() { --Depth; }

  private:
    unsigned &Depth;
  };

private:
  llvm::BumpPtrAllocator Memory;
  llvm::StringSaver Strings{Memory};
  std::vector<std::pair<void *, void (*)(void *)>> Objects;
  llvm::SourceMgr Sources;
  std::string FirstError;
  unsigned Depth = 0;
};

} // namespace stillpoint::ml

#endif
