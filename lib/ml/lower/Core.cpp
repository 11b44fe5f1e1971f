#include "lower/Core.h"

#include "llvm/ADT/STLExtras.h"

namespace stillpoint::ml::core {

bool Ty::hasMutableField() const {
  return is(TypeDecl::Record) && Decl->Constructors[0]->hasMutableField();
}

TypeTable::TypeTable(Context &C, const Builtins &Builtin)
    : C(C), Builtin(Builtin) {
  Int = get(Builtin.Int);
  Char = get(Builtin.Char);
  Float = get(Builtin.Float);
  String = get(Builtin.String);
  Unit = get(Builtin.Unit);
  Bool = get(Builtin.Bool);
  Exn = get(Builtin.Exn);
}

Ty *TypeTable::get(const TypeDecl *Decl, std::vector<Ty *> Args) {
  if (Decl == Builtin.Bytes)
    return String;
  Ty &T = Known[{Decl, Args}];
  if (!T.Decl) {
    T.Decl = Decl;
    T.Args = std::move(Args);
    for (const Ty *Arg : T.Args)
      T.Depth = std::max(T.Depth, Arg->Depth + 1);
    if (T.Depth > MaxTypeSize)
      C.error(Place, "a type here grows without bound");
  }
  return &T;
}

Ty *TypeTable::substitute(Type *T, const Bindings &Variables) {
  unsigned Steps = 0;
  return substitute(T, Variables, Steps);
}

Ty *TypeTable::substitute(Type *T, const Bindings &Variables, unsigned &Steps) {
  T = T->resolved();
  if (!T->Decl)
    return Variables.lookup_or(T, Unit);
  if (++Steps > MaxTypeSize) {
    C.error(Place,
            "a type here has more than " + Twine(MaxTypeSize) + " parts");
    return Unit;
  }
  std::vector<Ty *> Args;
  for (Type *Arg : T->Args)
    Args.push_back(substitute(Arg, Variables, Steps));
  return get(T->Decl, std::move(Args));
}

/// Found on demand, since a type may reach infinitely many others.
const std::deque<std::vector<Ty *>> &TypeTable::constructors(Ty *T) {
  if (!T->Constructors.empty())
    return T->Constructors;
  if (T->is(TypeDecl::Tuple))
    T->Constructors.push_back(T->Args);
  Bindings Variables;
  for (auto [Param, Arg] : llvm::zip(T->Decl->Params, T->Args))
    Variables[Param] = Arg;
  for (const Constructor *Ctor : T->Decl->Constructors) {
    std::vector<Ty *> &Fields = T->Constructors.emplace_back();
    for (const Field &F : Ctor->Fields)
      Fields.push_back(substitute(F.Ty, Variables));
  }
  return T->Constructors;
}

Term *Builder::term(Term::TermKind Kind, Ty *Type, ArrayRef<Term *> Args) {
  return copy(
      {.Kind = Kind, .Type = Type, .Args = SmallVector<Term *, 2>(Args)});
}

Term *Builder::copy(const Term &Original) {
  if (++Made == MaxTerms)
    C.error(Loc, "the program grows past " + Twine(MaxTerms) +
                     " operations when it is specialised");
  Term *T = C.make<Term>(Original);
  T->Loc = Loc;
  return T;
}

Term *Builder::use(Var *V) {
  return copy({.Kind = Term::Use, .Type = V->Type, .V = V});
}

Term *Builder::literal(const Literal &Const) {
  const std::pair<Term::TermKind, Ty *> Forms[] = {
      {Term::Int, Types.Int},
      {Term::Int, Types.Char},
      {Term::Float, Types.Float},
      {Term::String, Types.String}};
  auto [Kind, Type] = Forms[Const.Kind];
  return copy({.Kind = Kind, .Type = Type, .Const = Const});
}

Term *Builder::construct(Ty *Type, unsigned Ctor, ArrayRef<Term *> Args) {
  Term *T = term(Term::Construct, Type, Args);
  T->Ctor = Ctor;
  return T;
}

Term *Builder::field(Term *Object, unsigned Ctor, unsigned Index) {
  Term *T =
      term(Term::Field, Types.constructors(Object->Type)[Ctor][Index], Object);
  T->Ctor = Ctor;
  T->Index = Index;
  return T;
}

Term *Builder::setField(Term *Object, unsigned Ctor, unsigned Index,
                        Term *Value) {
  Term *T = term(Term::SetField, Types.Unit, {Object, Value});
  T->Ctor = Ctor;
  T->Index = Index;
  return T;
}

Term *Builder::let(Var *V, Term *Value, Term *Body) {
  Term *T = term(Term::Let, Body->Type, {Value, Body});
  T->V = V;
  return T;
}

Term *Builder::with(Term *Value, llvm::function_ref<Term *(Term *)> Body) {
  if (Value->Kind <= Term::String)
    return Body(Value);
  Var *V = var(Value->Type);
  return let(V, Value, Body(use(V)));
}

Term *Builder::prim(Primitive Op, Ty *Type, ArrayRef<Term *> Args) {
  Term *T = term(Term::Prim, Type, Args);
  T->Op = Op;
  return T;
}

Term *Builder::apply(Term *Callee, ArrayRef<Term *> Args) {
  Term *T = term(Term::Apply, Callee->Type->result(Args.size()), Callee);
  llvm::append_range(T->Args, Args);
  return T;
}

Term *Builder::call(Function *Callee, ArrayRef<Term *> Args) {
  Term *T = term(Term::Call, Callee->Result, Args);
  T->Callee = Callee;
  return T;
}

Term *Builder::ifIs(Term *Subject, int64_t Key, Term *Then, Term *Else) {
  Term *T = term(Term::Switch, Then->Type, {Subject, Then, Else});
  T->Keys = {{Key, 1}};
  return T;
}

Term *Builder::join(Var *Label, ArrayRef<Var *> Params, Term *Body,
                    Term *Handler) {
  Term *T = term(Term::Join, Label->Type, {Body, Handler});
  T->V = Label;
  T->Params.assign(Params.begin(), Params.end());
  return T;
}

Term *Builder::loop(Var *Label, ArrayRef<Var *> Params, Term *Start,
                    Term *Body) {
  Term *T = join(Label, Params, Start, Body);
  T->IsLoop = true;
  return T;
}

Term *Builder::jump(Var *Label, ArrayRef<Term *> Args) {
  Term *T = term(Term::Jump, Label->Type, Args);
  T->V = Label;
  return T;
}

} // namespace stillpoint::ml::core
