#include "emit/Layout.h"

#include "llvm/ADT/STLExtras.h"

#include <stillpoint/abi/Header.h>

namespace stillpoint::ml::core {

/// What x86-64 returns in registers, with floats in pairs.
constexpr size_t MaxFlatWords = 3, MaxFlatLeaves = 4;

static bool allConstant(const std::deque<std::vector<Ty *>> &Ctors) {
  return llvm::all_of(Ctors, [](const auto &Fields) { return Fields.empty(); });
}

/// A layout that lacks its forms if it is not flat: those may depend on T.
Layout &Layouts::outline(Ty *T) {
  if (auto It = Known.find(T); It != Known.end())
    return It->second;
  Layout L{.Leaves = {Leaf::Ref}, .Niche = 0};
  if (T == Types.Int || T == Types.Char)
    L.Leaves = {Leaf::Int};
  else if (T == Types.Float)
    L = {.Leaves = {Leaf::Float}};
  else if (T->is(TypeDecl::Abstract))
    L.Niche.reset(); // C may hand us null.
  else if (!T->is(TypeDecl::String) && !T->is(TypeDecl::Array))
    L = flatten(T).value_or(L);
  return Known[T] = L;
}

std::optional<Layout> Layouts::flatten(Ty *T) {
  const auto &Ctors = Types.constructors(T);
  if (T->is(TypeDecl::Exception) ||
      (!allConstant(Ctors) && (T->Decl->Recursive || T->is(TypeDecl::Arrow) ||
                               T->HasIdentity || T->hasMutableField())))
    return std::nullopt;

  Layout L;
  if (Ctors.size() == 2 && Ctors[0].empty() != Ctors[1].empty()) {
    L.Empty = Ctors[1].empty();
    if (llvm::any_of(Ctors[1 - L.Empty], [&](Ty *Field) {
          return outline(Field).Niche && outline(Field).Tag != Layout::InNiche;
        }))
      L.Tag = Layout::InNiche;
  }
  if (L.Tag != Layout::InNiche && (Ctors.size() > 1 || T->HasIdentity))
    L = {.Leaves = {Leaf::Int}, .Tag = Layout::InLeaf, .Niche = 0};

  // Constructors share the leaves that are of the same kind.
  for (const std::vector<Ty *> &Fields : Ctors) {
    Form &F = L.Forms.emplace_back();
    unsigned Taken = L.Tag == Layout::InLeaf;
    for (Ty *Field : Fields) {
      const Layout &Part = outline(Field);
      auto &Slots = F.Slots.emplace_back();
      for (Leaf Kind : Part.Leaves) {
        unsigned Slot = 0;
        while (Slot != L.Leaves.size() &&
               (L.Leaves[Slot] != Kind || (Taken >> Slot & 1)))
          ++Slot;
        if (Slot == MaxFlatLeaves)
          return std::nullopt;
        if (Slot == L.Leaves.size())
          L.Leaves.push_back(Kind);
        Taken |= 1U << Slot;
        Slots.push_back(Slot);
      }
      if (!L.Niche && Part.Niche && Part.Tag != Layout::InNiche)
        L.Niche = Slots[*Part.Niche];
    }
  }
  bool MayTear = Parallel && T->Overwritten && L.Leaves.size() > 1;
  if (MayTear ||
      L.Leaves.size() - llvm::count(L.Leaves, Leaf::Float) > MaxFlatWords)
    return std::nullopt;
  return L;
}

Form Layouts::objectForm(ArrayRef<Ty *> Fields, bool HasTagWord) {
  Form F{.Kind = Form::Object, .Refs = HasTagWord};
  for (Ty *Field : Fields)
    F.Refs += llvm::count(leaves(Field), Leaf::Ref);
  F.Words = F.Refs;
  unsigned NextRef = HasTagWord;
  for (Ty *Field : Fields) {
    auto &Slots = F.Slots.emplace_back();
    for (Leaf Kind : leaves(Field))
      Slots.push_back(Kind == Leaf::Ref ? NextRef++ : F.Words++);
  }
  return F;
}

const Layout &Layouts::of(Ty *T) {
  Layout &L = outline(T);
  const auto &Ctors = Types.constructors(T);
  if (L.Forms.size() == Ctors.size())
    return L;
  L.Tag = Ctors.size() > contract::Header::TagField.largest() + 1
              ? Layout::InWord
              : Layout::InHeader;
  // The odd words go to a constructor such as `Int of int`, which then never
  // allocates, or else to the constant ones. Closures are all objects, so that
  // a call reads the tag without a test.
  bool OddWordsTaken = T->is(TypeDecl::Arrow);
  for (const std::vector<Ty *> &Fields : Ctors) {
    L.Forms.push_back(objectForm(Fields, L.Tag == Layout::InWord));
    if (T->is(TypeDecl::Variant) && !T->HasIdentity && Fields.size() == 1 &&
        Fields[0] == Types.Int && !std::exchange(OddWordsTaken, true))
      L.Forms.back().Kind = Form::Integer;
  }
  for (auto [F, Fields] : llvm::zip(L.Forms, Ctors))
    if (Fields.empty() && !OddWordsTaken)
      F.Kind = Form::Immediate;
  return L;
}

bool Layouts::fitsByte(Ty *T) {
  const auto &Ctors = Types.constructors(T);
  return T == Types.Char || (T->is(TypeDecl::Variant) && Ctors.size() > 1 &&
                             Ctors.size() <= 256 && allConstant(Ctors));
}

} // namespace stillpoint::ml::core
