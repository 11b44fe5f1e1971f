// The typer's work on `let` and `let rec`: what may be polymorphic, and what
// may be recursive.
#include "types/Typer.h"

namespace stillpoint::ml {

using syntax::Case;
using syntax::Definition;

static bool isLazy(const syntax::Expr &E) {
  return E.Kind == syntax::Expr::Apply && E.Name.Name == "lazy";
}

/// Whether making E once for each of its types is the same as making it once.
static bool isValue(const syntax::Expr *E) {
  using syntax::Expr;
  if (!E)
    return false;
  switch (E->Kind) {
  case Expr::Constant:
  case Expr::Variable:
  case Expr::Function:
    return true;
  case Expr::Apply:
    return isLazy(*E) && isValue(E->Args[1]->Args[0]);
  case Expr::Array:
    return E->Args.empty();
  case Expr::Record:
    if (E->Ctor->hasMutableField())
      return false;
    [[fallthrough]];
  case Expr::Let:
  case Expr::Open:
  case Expr::If:
  case Expr::Tuple:
  case Expr::Construct:
  case Expr::List:
  case Expr::Field:
    return llvm::all_of(E->Args, isValue) &&
           llvm::all_of(E->Definitions, [](auto *D) { return D->OfValues; });
  default:
    return false;
  }
}

static bool mentions(const Definition &Inner, const Definition &D);

static bool mentions(const syntax::Expr *E, const Definition &D) {
  if (!E)
    return false;
  auto In = [&](const syntax::Expr *Part) { return mentions(Part, D); };
  auto InCase = [&](const Case &Arm) { return In(Arm.Guard) || In(Arm.Body); };
  return (E->Target && E->Target->Definition == &D) || In(E->Base) ||
         llvm::any_of(E->Args, In) || llvm::any_of(E->Cases, InCase) ||
         llvm::any_of(E->Definitions, [&](const Definition *Inner) {
           return mentions(*Inner, D);
         });
}

static bool mentions(const Definition &Inner, const Definition &D) {
  return llvm::any_of(Inner.Bindings, [&](const Case &Binding) {
    return mentions(Binding.Body, D);
  });
}

static bool buildsObject(const syntax::Expr &E) {
  using syntax::Expr;
  return isLazy(E) ||
         llvm::is_contained({Expr::Record, Expr::Tuple, Expr::Construct,
                             Expr::List, Expr::Array},
                            E.Kind);
}

/// Whether E at most stores the variables of D, which are not yet filled in.
static bool onlyStores(const syntax::Expr *E, const Definition &D) {
  using syntax::Expr;
  if (!E || E->Kind == Expr::Variable || E->Kind == Expr::Function)
    return true;
  if (!buildsObject(*E))
    return !mentions(E, D);
  return !mentions(E->Base, D) &&
         llvm::all_of(E->Args, [&](Expr *Arg) { return onlyStores(Arg, D); });
}

/// Gives T what the annotations at the head of E say, so that the earlier
/// functions of a `let rec` know that much about the later ones.
void Typer::approximate(const Expr &E, Type *T) {
  if (E.Kind == Expr::Annotated)
    U.unify(resolve(*E.Annotation), T);
  if (E.Kind != Expr::Function)
    return;
  for (const Pattern *P : E.Params) {
    Type *Param =
        P->Kind == Pattern::Annotated ? resolve(*P->Annotation) : U.fresh();
    Type *Result = U.fresh();
    U.unify(make(Builtin.Arrow, {Param, Result}), std::exchange(T, Result));
  }
  approximate(*E.Args[0], T);
}

/// Takes out of a `let rec` what can be computed before it: data that does not
/// mention it, and the `let table = ... in` that stands before a `fun`.
std::vector<Definition *> Typer::separate(Definition &D) {
  std::vector<Definition *> Parts;
  std::vector<Case> Kept;
  auto IsEarly = [&](const Definition *Inner) { return !mentions(*Inner, D); };
  for (Case Binding : D.Bindings) {
    Expr *&Body = Binding.Body;
    if (Body->Kind != Expr::Function && !mentions(Body, D)) {
      Parts.push_back(
          C.make<Definition>({false, {Binding}, false, {Binding.Lhs->Bound}}));
      continue;
    }
    for (; (Body->Kind == Expr::Let || Body->Kind == Expr::Open) &&
           llvm::all_of(Body->Definitions, IsEarly);
         Body = Body->Args[0])
      for (Definition *Inner : Body->Definitions) {
        Parts.push_back(Inner);
        U.close(Binding.Lhs->Ty, nullptr);
      }
    if (Body->Kind != Expr::Function &&
        !(buildsObject(*Body) && onlyStores(Body, D)))
      C.error(Binding.Lhs->Loc,
              "'let rec' can only name a function, or build data "
              "without looking at what it defines");
    Kept.push_back(Binding);
  }
  D.Bindings = Kept;
  D.Variables.clear();
  for (const Case &Binding : Kept)
    D.Variables.push_back(Binding.Lhs->Bound);
  for (Definition *Part : Parts)
    for (const Value *V : Part->Variables)
      U.close(V->Ty, nullptr);
  if (!Kept.empty())
    Parts.push_back(&D);
  return Parts;
}

/// A definition of values is polymorphic in all its own variables. Any other is
/// in the covariant ones, of which it can hold no value (Garrigue, "Relaxing
/// the value restriction").
void Typer::generalize(Definition &D) {
  D.OfValues = llvm::all_of(D.Bindings, [&](const Case &Binding) {
    return D.Recursive ? Binding.Body->Kind == Expr::Function
                       : Binding.Lhs->isInert() && isValue(Binding.Body);
  });
  U.Place = D.Bindings[0].Lhs->Loc;
  if (!D.OfValues)
    U.eachWeakVariable(D.Bindings[0].Lhs->Ty,
                       [&](Type *T) { U.close(T, nullptr); });
  for (auto [Lhs, Guard, Body] : D.Bindings)
    if (D.Recursive && Body->Kind != Expr::Function && !isLazy(*Body) &&
        !(Body->Ctor && Body->Ctor->hasMutableField()))
      U.eachWeakVariable(
          Lhs->Ty, [&](Type *) { HasPolymorphicCycle = true; },
          /*IsWeak=*/true);
  bool Relaxed = !D.Recursive && !HasPolymorphicCycle;
  auto *Generics = D.OfValues || Relaxed ? &D.Generics : nullptr;
  for (const Case &Binding : D.Bindings)
    U.close(Binding.Lhs->Ty, Generics);
  for (const Value *V : D.Variables)
    U.close(V->Ty, nullptr); // An alias may have variables of its own.
}

static void adoptVariables(Definition &D) {
  for (auto [I, V] : llvm::enumerate(D.Variables)) {
    V->Definition = &D;
    V->Index = I;
  }
}

void Typer::checkDefinitions(std::vector<Definition *> &Group) {
  Definition &First = *Group[0];
  ++U.Level;
  for (Definition *D : Group) {
    size_t Mark = Here.Variables.Bound.size();
    for (auto [Lhs, Guard, Body] : D->Bindings) {
      check(*Lhs, U.fresh());
      if (D->Recursive && !Lhs->isVariable())
        C.error(Lhs->Loc, "'let rec' can only define a name");
      if (D->Recursive && !C.failed())
        approximate(*Body, Lhs->Ty);
    }
    llvm::append_range(D->Variables,
                       llvm::drop_begin(Here.Variables.Bound, Mark));
    adoptVariables(*D);
  }
  PatternVariables Variables = Here.Variables;
  if (First.Recursive)
    bindPatternVariables();
  Here.Variables = {};
  for (const Definition *D : Group)
    for (const Case &Binding : D->Bindings)
      check(*Binding.Body, Binding.Lhs->Ty);
  --U.Level;
  if (C.failed())
    return;

  if (First.Recursive) {
    Group = separate(First);
    for (Definition *D : Group)
      adoptVariables(*D);
    if (!First.Bindings.empty())
      generalize(First);
    return;
  }
  for (Definition *D : Group)
    generalize(*D);
  Here.Variables = std::move(Variables);
  bindPatternVariables();
}

} // namespace stillpoint::ml
