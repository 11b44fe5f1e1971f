// What each type is, in registers and in the heap.
//
// A value is a short list of leaves. The collector's encoding is
// odd-immediates, and only Ref leaves are ever shown to it.
//
//   int, char      an Int leaf of twice the number: it wraps at 63 bits, and
//                  most arithmetic needs no correction
//   float          a Float leaf, never boxed
//   flat types     the leaves of their fields, after a tag if there are several
//                  constructors. These are the small, immutable, non-recursive
//                  types whose identity the program never asks about.
//   other types    one Ref leaf
#ifndef STILLPOINT_LIB_ML_EMIT_LAYOUT_H
#define STILLPOINT_LIB_ML_EMIT_LAYOUT_H

#include "lower/Core.h"

#include <optional>

namespace stillpoint::ml::core {

enum class Leaf : uint8_t { Int, Float, Ref };

/// How one constructor's values are made.
struct Form {
  enum FormKind : uint8_t {
    Flat,
    Object,    ///< With the constructor's number as its tag.
    Immediate, ///< A constant constructor's number, in an odd word.
    Integer    ///< Its only field, in an odd word.
  };
  FormKind Kind = Flat;
  /// For each leaf of each field: its place among the flat value's leaves, or
  /// among the object's words.
  std::vector<SmallVector<unsigned, 2>> Slots;
  unsigned Refs = 0, Words = 0; ///< An object's references come first.
};

struct Layout {
  enum TagKind : uint8_t {
    Untagged, ///< At most one constructor.
    InLeaf,   ///< Leaf 0 is twice the constructor's number.
    InNiche,  ///< Like an option: leaf Niche holds its spare value for Empty.
    InHeader, ///< For an object; other forms are told by their low bit.
    InWord    ///< Likewise, but word 0 of the object: too many for the header.
  };
  SmallVector<Leaf, 4> Leaves;
  TagKind Tag = Untagged;
  /// A leaf that never holds its spare value, which is 1 or null.
  std::optional<unsigned> Niche;
  unsigned Empty = 0;
  std::vector<Form> Forms;
};

class Layouts {
public:
  Layouts(TypeTable &Types, bool Parallel) : Types(Types), Parallel(Parallel) {}

  ArrayRef<Leaf> leaves(Ty *T) { return outline(T).Leaves; }
  /// Of a type that has constructors.
  const Layout &of(Ty *T);
  /// Whether an array needs only a byte for each T.
  bool fitsByte(Ty *T);

private:
  Layout &outline(Ty *T);
  std::optional<Layout> flatten(Ty *T);
  Form objectForm(ArrayRef<Ty *> Fields, bool HasTagWord);

  TypeTable &Types;
  bool Parallel;
  std::map<Ty *, Layout> Known;
};

} // namespace stillpoint::ml::core

#endif
