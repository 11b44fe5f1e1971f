// How a module is to be compiled. Settings travel as module flags, so that they
// survive between tools and linking modules that disagree is an error.
#ifndef STILLPOINT_PASSES_SUPPORT_SETTINGS_H
#define STILLPOINT_PASSES_SUPPORT_SETTINGS_H

#include "stillpoint/abi/RootMode.h"

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace llvm {
class Module;
struct KnownBits;
} // namespace llvm

namespace stillpoint {

/// How a word tells whether it is a reference; see contract.h.
struct ValueEncoding {
  StillEncodingKind Kind = STILL_ENCODING_PLAIN;
  bool Starts = false;
  uint16_t A = 0;
  uint16_t B = 0;

  static std::optional<ValueEncoding> parse(llvm::StringRef Text);
  uint64_t word() const;
  /// What must be added to an address for it to count as a reference.
  unsigned leastTag() const;
  /// Whether a word with these bits is surely no reference.
  bool isImmediate(const llvm::KnownBits &Word) const;
  bool hasImmediates() const { return Kind != STILL_ENCODING_PLAIN; }
};

/// Where the runtime will be, relative to this module's code.
enum class RuntimePlace : uint8_t {
  Anywhere,       ///< In the same file, or in a shared library.
  SameExecutable, ///< Thread state is at an offset known to the linker.
  OtherImage      ///< As for JIT code, which has no thread-local relocations.
};

enum class Collector : uint8_t {
  Ours,
  /// The user's: the plugin finds roots and adds nothing else.
  Users,
  /// As Users, with the table in OCaml's format.
  OCaml,
  /// Follows from the root mode, and is never in the module's flag.
  Boehm
};

struct Settings {
  ValueEncoding Encoding;
  RuntimePlace Runtime = RuntimePlace::Anywhere;
  contract::RootMode Roots = contract::RootModes.front();
  Collector Heap = Collector::Ours;
  /// Whether the program checks itself as it runs.
  bool Checks = false;

  /// No integer holds a heap address, and a reference that is outside the heap
  /// points to a global whose type says where its references are.
  bool IsFullyTyped = false;

  /// Whether the collector can keep an object in place once it is exposed.
  bool canExpose() const { return Heap == Collector::Ours; }
  bool isTablesOnly() const {
    return Heap == Collector::Users || Heap == Collector::OCaml;
  }
  bool hasShadowStack() const {
    return Roots.Finder == contract::RootFinder::ShadowStack;
  }

  static Settings of(const llvm::Module &M);
};

inline constexpr llvm::StringLiteral EncodingFlag = "stillpoint.encoding";
inline constexpr llvm::StringLiteral TypedFlag = "stillpoint.typed";
inline constexpr llvm::StringLiteral RuntimeFlag = "stillpoint.runtime";

inline constexpr llvm::StringLiteral RootsFlag = "stillpoint.roots";
inline constexpr llvm::StringLiteral CollectorFlag = "stillpoint.collector";
inline constexpr llvm::StringLiteral CheckFlag = "stillpoint.check";

/// Checks the flags that \p M has, and fills in the rest from the command line.
void recordSettings(llvm::Module &M);

} // namespace stillpoint

#endif
