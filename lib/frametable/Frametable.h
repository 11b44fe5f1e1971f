// What a frametable says about one function, apart from any encoding of it.
// Shared by the plugin, still-dump and the runtime, so it uses no LLVM.
#ifndef STILLPOINT_LIB_FRAMETABLE_FRAMETABLE_H
#define STILLPOINT_LIB_FRAMETABLE_FRAMETABLE_H

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace stillpoint::frametable {

/// The numbering of general registers. A register's number is its position in
/// Names, where those that C saves come first so that masks are short.
struct RegisterFile {
  std::span<const std::string_view> Names;
  unsigned FramePointer;
  /// Addresses the locals of a frame that is both realigned and variable-sized.
  unsigned BasePointer;
};

inline constexpr std::array<std::string_view, 15> X86Names = {
    "rbx", "r14", "r15", "r12", "r13", "rbp", "rdi", "rsi",
    "rax", "rcx", "rdx", "r8",  "r9",  "r10", "r11"};
inline constexpr RegisterFile X86Registers = {X86Names, 5, 0};

inline constexpr std::array<std::string_view, 31> AArch64Names = {
    "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29",
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x30"};
inline constexpr RegisterFile AArch64Registers = {AArch64Names, 10, 0};

/// A processor that has frametables.
struct Target {
  /// As an LLVM triple spells it.
  std::string_view Architecture;
  std::string_view Title;
  RegisterFile Registers;
};

inline constexpr std::array Targets = {
    Target{"x86_64", "x86-64", X86Registers},
    Target{"aarch64", "AArch64", AArch64Registers},
};

/// Null for any other processor.
constexpr const Target *findTarget(std::string_view Architecture) {
  for (const Target &Known : Targets)
    if (Known.Architecture == Architecture)
      return &Known;
  return nullptr;
}

/// Their titles, for a message: "A, B and C".
inline std::string listTargets() {
  std::string List(Targets.front().Title);
  for (const Target &Next : std::span(Targets).subspan(1))
    List.append(&Next == &Targets.back() ? " and " : ", ").append(Next.Title);
  return List;
}

/// A word of a frame, or a register.
struct Location {
  /// The stack pointer is the one at the call, before a return address is
  /// pushed; that is, the callee's canonical frame address (CFA).
  enum Kind : uint8_t { StackPointer, FramePointer, BasePointer, Register };
  Kind Base = StackPointer;
  /// Bytes from Base, or the register's number.
  int64_t Offset = 0;

  auto operator<=>(const Location &) const = default;
};

/// A pointer that keeps its distance from Base when Base's object moves. Base
/// is among the site's roots and Derived is not.
struct DerivedPointer {
  Location Derived;
  Location Base;

  auto operator<=>(const DerivedPointer &) const = default;
};

/// The descriptor of one return address.
struct Site {
  /// From the start of the function.
  uint64_t ReturnOffset = 0;
  /// Sorted, each once.
  std::vector<Location> Roots;
  std::vector<DerivedPointer> Derived;
  /// The landing pad for still_raise, from the start of the function. It runs
  /// with the stack pointer and saved registers as they were at the call.
  std::optional<uint64_t> HandlerOffset;

  bool operator==(const Site &) const = default;
};

/// Frame memory that is a root at every site of its function. Callees may
/// write to it, with no barrier.
struct StackObject {
  enum Kind : uint8_t {
    References, ///< Count references, Stride bytes apart.
    Ambiguous,  ///< Count words that pin whatever they may point into.
    Chain,      ///< The head of a list of StillStackObject.
  };
  Kind Contents = References;
  Location Start{};
  uint64_t Count = 1;
  uint64_t Stride = 8;

  bool operator==(const StackObject &) const = default;
};

/// Where a function keeps its caller's value of a register.
struct SavedRegister {
  unsigned Register = 0;
  uint64_t BytesBelowCFA = 0;

  bool operator==(const SavedRegister &) const = default;
};

struct Function {
  /// The CFA is FrameSize bytes above the frame pointer if UsesFramePointer,
  /// and otherwise above the stack pointer. It is the caller's stack pointer.
  bool UsesFramePointer = false;
  uint64_t FrameSize = 0;
  uint64_t ReturnAddressBelowCFA = 8;
  /// In register order. Includes the frame pointer when it is saved.
  std::vector<SavedRegister> Saved;
  std::vector<StackObject> Objects;
  /// In address order.
  std::vector<Site> Sites;

  bool operator==(const Function &) const = default;
};

} // namespace stillpoint::frametable

#endif
