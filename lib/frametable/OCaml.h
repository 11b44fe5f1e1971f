// The frametable format of OCaml 5.3 on amd64; see docs/other-collectors.md.
#ifndef STILLPOINT_LIB_FRAMETABLE_OCAML_H
#define STILLPOINT_LIB_FRAMETABLE_OCAML_H

#include "frametable/Frametable.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace stillpoint::frametable::ocaml {

inline constexpr std::string_view SymbolPrefix = "caml";
inline constexpr std::string_view SymbolSuffix = ".frametable";
inline constexpr unsigned DescriptorAlignment = 8;

/// By OCaml's numbering.
inline constexpr std::array<std::string_view, 13> RegisterNames = {
    "rax", "rbx", "rdi", "rsi", "rdx", "rcx", "r8",
    "r9",  "r12", "r13", "r10", "r11", "rbp"};

struct SourcePosition {
  std::string Function;
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;
  bool IsRaise = false;
};

/// A position, and then the calls that it was inlined into.
using InlinedPosition = std::vector<SourcePosition>;

struct Descriptor {
  uint64_t ReturnAddress = 0;
  /// The return address included. Absent where the caller is C.
  std::optional<uint16_t> FrameBytes;
  /// An even entry is an offset from the stack pointer, and an odd one is twice
  /// a register's number plus one.
  std::vector<uint16_t> Live;
  /// At a call of the collector, the fields of each object wanted: none for a
  /// poll.
  std::optional<std::vector<unsigned>> Allocations;
  /// Under -g, one for a call or one for each allocation.
  std::vector<InlinedPosition> Positions;
};

/// Translates a site of an x86-64 function, all but its return address, or says
/// why the format cannot express it.
llvm::Expected<Descriptor> describe(const Function &F, const Site &S);

/// Reads the table at the start of \p Bytes, whose addresses are relocated.
llvm::Expected<std::vector<Descriptor>> decode(llvm::ArrayRef<uint8_t> Bytes);

} // namespace stillpoint::frametable::ocaml

#endif
