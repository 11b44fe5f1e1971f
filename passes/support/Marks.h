// The attributes and metadata through which front ends and passes speak.
#ifndef STILLPOINT_PASSES_SUPPORT_MARKS_H
#define STILLPOINT_PASSES_SUPPORT_MARKS_H

#include "emit/Handoff.h"

namespace stillpoint {

namespace attribute {
// Written by front ends; see docs/ir-contract.md.
inline constexpr llvm::StringLiteral Managed = "stillpoint-managed";
inline constexpr llvm::StringLiteral Cooperative = "stillpoint-cooperative";
/// On a call of memcpy, memmove or native code that moves no reference.
inline constexpr llvm::StringLiteral RawData = "stillpoint-raw-data";
/// On a call that was a statepoint in the input, and so stays one.
inline constexpr llvm::StringLiteral Safepoint = "stillpoint-safepoint";
/// On a function that has been through the passes that precede optimisation.
/// Under ThreadSanitizer, also on each call that it had then.
inline constexpr llvm::StringLiteral Prepared = "stillpoint-prepared";
/// On a function that Clang made, whose signature may hide references.
inline constexpr llvm::StringLiteral FromC = "stillpoint-from-c";
/// On a function of the plugin's making that holds no roots.
inline constexpr llvm::StringLiteral Glue = "stillpoint-glue";
/// On a lowered function that is optnone only until the optimiser is done.
inline constexpr llvm::StringLiteral Frozen = "stillpoint-frozen";
/// On a stand-in for a memory intrinsic. The value is the intrinsic's name.
inline constexpr llvm::StringLiteral Hides = "stillpoint-hides";
/// On any other stand-in. The value says which it is; see Markers.h.
inline constexpr llvm::StringLiteral Marker = "stillpoint-marker";
} // namespace attribute

namespace metadata {
// Written by front ends.
inline constexpr llvm::StringLiteral Layout = "stillpoint.layout";
inline constexpr llvm::StringLiteral Union = "stillpoint.union";
/// On a write that needs no barrier: to an object that no safepoint has seen,
/// or to the thread's own state.
inline constexpr llvm::StringLiteral Unguarded = "stillpoint.unguarded";
/// On a cast of a reference whose object needs no more looking after.
inline constexpr llvm::StringLiteral Exposed = "stillpoint.exposed";
/// On a write of an integer that comes from a reference.
inline constexpr llvm::StringLiteral Address = "stillpoint.address";
/// On a global. The offset and number of words that the module registers as
/// ambiguous.
inline constexpr llvm::StringLiteral AmbiguousWords = "stillpoint.words";
/// On an alloca whose words pin what they may point into, and on a module any
/// of whose frames may hold such words.
inline constexpr llvm::StringLiteral Ambiguous = "stillpoint.ambiguous";
/// On a module that has its constructor.
inline constexpr llvm::StringLiteral Registered = "stillpoint.registered";
/// On a module about which an error has been reported.
inline constexpr llvm::StringLiteral Refused = "stillpoint.refused";
} // namespace metadata

/// Each module has its own. A JIT calls them in place of a start-up list.
inline constexpr llvm::StringLiteral RegisterFunction = "still.register";
inline constexpr llvm::StringLiteral UnregisterFunction = "still.unregister";

/// True if no native code calls \p F.
inline bool hasOnlyManagedCallers(const llvm::Function &F) {
  return F.getCallingConv() == llvm::CallingConv::Tail ||
         F.hasFnAttribute(attribute::Managed);
}

inline void setMark(llvm::Instruction &I, llvm::StringRef Name) {
  I.setMetadata(Name, llvm::MDNode::get(I.getContext(), {}));
}

} // namespace stillpoint

#endif
