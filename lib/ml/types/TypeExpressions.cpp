// The typer's work on expressions and patterns. The expected type goes down the
// tree, where it places errors well, picks among constructors and labels of one
// name, and tells formats from strings.
#include "types/Typer.h"

#include "llvm/ADT/STLExtras.h"

namespace stillpoint::ml {

using syntax::Case;

void Typer::expectType(SMLoc Loc, Type *Found, Type *Expected) {
  U.Place = Loc;
  if (U.unify(Found, Expected))
    return;
  std::vector<Type *> Names;
  std::string First = U.print(Found, Names);
  std::string Second = U.print(Expected, Names);
  C.error(Loc, "this has type " + First + ", but " + Second + " was expected");
}

Type *Typer::typeOf(const Literal &Const) {
  const TypeDecl *Decls[] = {Builtin.Int, Builtin.Char, Builtin.Float,
                             Builtin.String};
  return make(Decls[Const.Kind]);
}

// Data, in patterns and expressions alike ------------------------------------

/// The types of Ctor's fields, given that it makes a T.
std::vector<Type *> Typer::fieldTypes(const Constructor &Ctor, SMLoc Loc,
                                      Type *T) {
  Substitution S;
  Type *Result = make(Ctor.Owner);
  for (Type *Param : Ctor.Owner->Params)
    Result->Args.push_back(U.instantiate(Param, S));
  expectType(Loc, Result, T);
  std::vector<Type *> Types;
  Types.reserve(Ctor.Fields.size());
  for (const Field &F : Ctor.Fields)
    Types.push_back(U.instantiate(F.Ty, S));
  return Types;
}

template <typename Node> void Typer::checkTuple(Node &N, Type *Expected) {
  Type *T = make(Builtin.Tuple);
  for (size_t I = 0; I != N.Args.size(); ++I)
    T->Args.push_back(U.fresh());
  expectType(N.Loc, T, Expected);
  for (auto [Arg, ArgType] : llvm::zip(N.Args, T->Args))
    check(*Arg, ArgType);
}

static syntax::Expr stampNode(const syntax::Expr &E, Value *Stamp) {
  return {.Kind = syntax::Expr::Variable,
          .Loc = E.Loc,
          .Ty = Stamp->Ty,
          .Target = Stamp};
}

static syntax::Pattern stampNode(const syntax::Pattern &P, Value *Stamp) {
  return {.Kind = syntax::Pattern::Stamp, .Loc = P.Loc, .Bound = Stamp};
}

template <typename Node> void Typer::checkConstruct(Node &N, Type *Expected) {
  const TypeDecl *Known = Expected->resolved()->Decl;
  ArrayRef<Meaning> InScope = candidates<const Constructor *>(N.Name);
  if (!InScope.empty())
    N.Ctor = std::get<const Constructor *>(InScope.back());
  if (Known && Known->Kind == TypeDecl::Variant &&
      (!N.Ctor || N.Ctor->Owner != Known))
    for (const Constructor *Ctor : Known->Constructors)
      if (Ctor->Name == N.Name.Name)
        N.Ctor = Ctor;
  if (Known == Builtin.Exn)
    for (const Meaning &M : InScope)
      if (std::get<const Constructor *>(M)->Owner == Known)
        N.Ctor = std::get<const Constructor *>(M);
  if (!N.Ctor)
    return unbound(N.Name, "constructor");

  size_t Arity = N.Ctor->Fields.size() - (N.Ctor->Stamp != nullptr);
  if (N.Args.size() == 1 && Arity != 1) {
    Node *Only = N.Args[0];
    if (Only->Kind == Node::Tuple)
      N.Args = Only->Args;
    if constexpr (std::is_same_v<Node, Pattern>)
      if (Only->Kind == Pattern::Any)
        for (N.Args.clear(); N.Args.size() != Arity;)
          N.Args.push_back(C.make(*Only));
  }
  if (N.Args.size() != Arity)
    return C.error(N.Loc, "the constructor " + N.Name.Name + " takes " +
                              Twine(Arity) + " argument(s), not " +
                              Twine(N.Args.size()));
  std::vector<Type *> Types = fieldTypes(*N.Ctor, N.Loc, Expected);
  for (auto [Arg, ArgType] : llvm::zip(N.Args, Types))
    check(*Arg, ArgType);
  if (Value *Stamp = N.Ctor->Stamp)
    N.Args.push_back(C.make(stampNode(N, Stamp)));
}

/// The number of fields if there is no such label.
static unsigned indexOfLabel(const Constructor &Record, StringRef Name) {
  return llvm::find_if(Record.Fields,
                       [&](const Field &F) { return F.Label == Name; }) -
         Record.Fields.begin();
}

/// T's record if that is known, and else the latest that fits the labels.
const Constructor *Typer::findRecord(ArrayRef<Path> Labels, bool Complete,
                                     Type *T) {
  auto Lacks = [](const TypeDecl *Decl, const Path &P) {
    const Constructor &Record = *Decl->Constructors[0];
    return indexOfLabel(Record, P.Name) == Record.Fields.size();
  };
  const TypeDecl *Decl = T->resolved()->Decl;
  if (!Decl || Decl->Kind != TypeDecl::Record) {
    const Path &Key = *llvm::max_element(Labels, [](auto &A, auto &B) {
      return A.Modules.size() < B.Modules.size();
    });
    Decl = lookup<Label>(Key, "record field").Record;
    for (const Meaning &M : llvm::reverse(candidates<Label>(Key))) {
      const TypeDecl *Other = std::get<Label>(M).Record;
      if (llvm::none_of(Labels, [&](auto &P) { return Lacks(Other, P); }) &&
          (!Complete ||
           Other->Constructors[0]->Fields.size() == Labels.size())) {
        Decl = Other;
        break;
      }
    }
  }
  for (const Path &P : Labels)
    if (Decl && Lacks(Decl, P))
      C.error(P.Loc, "the type " + Decl->Name + " has no field " + P.Name);
  return C.failed() ? nullptr : Decl->Constructors[0];
}

/// Puts a record's arguments in the order of its fields, with null for those
/// left out, and returns the fields' types.
template <typename Node>
std::vector<Type *> Typer::arrangeFields(Node &N, Type *Expected) {
  std::vector<Node *> Arranged(N.Ctor->Fields.size());
  for (auto [P, Arg] : llvm::zip(N.Labels, N.Args))
    if (std::exchange(Arranged[indexOfLabel(*N.Ctor, P.Name)], Arg))
      C.error(P.Loc, "the field " + P.Name + " appears twice");
  N.Args = Arranged;
  return fieldTypes(*N.Ctor, N.Loc, Expected);
}

// Patterns -------------------------------------------------------------------

bool syntax::Pattern::isInert() const {
  bool IsProduct =
      Kind == Construct && Ctor->Owner->Kind != TypeDecl::Exception &&
      Ctor->Owner->Constructors.size() == 1 && !Ctor->hasMutableField();
  return (IsProduct || Kind == Any || Kind == Bind || Kind == Tuple) &&
         llvm::all_of(Args, std::mem_fn(&Pattern::isInert));
}

void Typer::check(Pattern &P, Type *Expected) {
  Context::Nested Depth(C, P.Loc);
  if (C.failed())
    return;
  P.Ty = Expected;
  switch (P.Kind) {
  case Pattern::Any:
  case Pattern::Stamp:
    return;
  case Pattern::Bind:
    return checkBind(P, Expected);
  case Pattern::Constant:
  case Pattern::Range:
    return expectType(P.Loc, typeOf(P.Const), Expected);
  case Pattern::Tuple:
    return checkTuple(P, Expected);
  case Pattern::Construct:
    return checkConstruct(P, Expected);
  case Pattern::Record: {
    P.Ctor = findRecord(P.Labels, false, Expected);
    if (!P.Ctor)
      return;
    P.Kind = Pattern::Construct;
    std::vector<Type *> Types = arrangeFields(P, Expected);
    for (auto [Arg, ArgType] : llvm::zip(P.Args, Types))
      check(*(Arg ? Arg : Arg = C.make<Pattern>()), ArgType);
    return;
  }
  case Pattern::Array: {
    Type *Element = U.fresh();
    expectType(P.Loc, make(Builtin.Array, {Element}), Expected);
    for (Pattern *Arg : P.Args)
      check(*Arg, Element);
    return;
  }
  case Pattern::Lazy: {
    Type *Forced = U.fresh();
    const auto *Lazy =
        lookup<const TypeDecl *>({P.Loc, "lazy_t", {"Lazy"}, true}, "type");
    expectType(P.Loc, make(Lazy, {Forced}), Expected);
    return check(*P.Args[0], Forced);
  }
  case Pattern::Or:
    return checkAlternatives(P, Expected);
  case Pattern::Annotated:
    expectType(P.Loc, resolve(*P.Annotation), Expected);
    check(*P.Args[0], Expected);
    P = Pattern(*P.Args[0]);
    return;
  case Pattern::Open: {
    size_t Mark = Here.Scope.Bindings.size();
    open(*moduleNamed(P.Name));
    check(*P.Args[0], Expected);
    P = Pattern(*P.Args[0]);
    return Here.Scope.truncate(Mark);
  }
  case Pattern::Raised:
    return check(*P.Args[0], make(Builtin.Exn));
  case Pattern::Exception:
    return C.error(P.Loc,
                   "an exception pattern must be a whole case of a match");
  }
}

/// The type of `x` in `P as x`, which P's constructors may leave freer than the
/// subject's: `Error _ as e` is a result of any kind of success.
Type *Typer::aliasType(const Pattern &P) {
  if (C.failed())
    return U.fresh();
  if (P.Kind == Pattern::Bind)
    return P.Bound->Ty;
  std::vector<Type *> Parts;
  Type *T = U.fresh();
  if (P.Kind == Pattern::Or) {
    Parts.assign(P.Args.size(), T);
  } else if (P.Kind == Pattern::Construct && !P.Ty->resolved()->Args.empty() &&
             !P.Ctor->hasMutableField()) {
    Parts = fieldTypes(*P.Ctor, P.Loc, T);
  } else if (P.Kind == Pattern::Tuple) {
    for (size_t I = 0; I != P.Args.size(); ++I)
      Parts.push_back(U.fresh());
    T = make(Builtin.Tuple, {Parts.begin(), Parts.end()});
  } else {
    return P.Ty;
  }
  for (auto [Arg, Part] : llvm::zip(P.Args, Parts))
    expectType(Arg->Loc, aliasType(*Arg), Part);
  return T;
}

void Typer::checkBind(Pattern &P, Type *Expected) {
  check(*P.Args[0], Expected);
  Expected = aliasType(*P.Args[0]);
  StringRef Name = P.Name.Name;
  P.Bound = Here.Variables.Shared.lookup(Name);
  if (P.Bound)
    expectType(P.Loc, Expected, P.Bound->Ty);
  else
    P.Bound = C.make<Value>({Name, Expected});
  if (!Here.Variables.ByName.try_emplace(Name, P.Bound).second)
    C.error(P.Loc, "the variable " + Name + " is bound twice");
  Here.Variables.Bound.push_back(P.Bound);
}

void Typer::checkAlternatives(Pattern &P, Type *Expected) {
  PatternVariables &Vars = Here.Variables;
  size_t Mark = Vars.Bound.size();
  check(*P.Args[0], Expected);
  std::vector<Value *> First(Vars.Bound.begin() + Mark, Vars.Bound.end());
  for (Pattern *Other : llvm::drop_begin(P.Args)) {
    for (Value *V : First) {
      Vars.Shared[V->Name] = V;
      Vars.ByName.erase(V->Name);
    }
    Vars.Bound.resize(Mark);
    check(*Other, Expected);
    if (Vars.Bound.size() - Mark != First.size() ||
        !llvm::all_of(First,
                      [&](Value *V) { return Vars.ByName.count(V->Name); }))
      return C.error(Other->Loc,
                     "both sides of '|' must bind the same variables");
  }
}

void Typer::bindPatternVariables() {
  for (Value *V : std::exchange(Here.Variables, {}).Bound)
    Here.Scope.bind(V->Name, V);
}

// Expressions ----------------------------------------------------------------

Type *Typer::infer(Expr &E) {
  Type *T = U.fresh();
  check(E, T);
  return T;
}

void Typer::check(Expr &E, Type *Expected) {
  Context::Nested Depth(C, E.Loc);
  if (C.failed())
    return;
  if (E.Kind == Expr::Constant && E.Const.Kind == Literal::String &&
      !Expected->formatArguments().empty())
    E = *syntax::expandFormat(C, E.Loc, E.Const.Text);
  E.Ty = Expected;
  size_t Mark = Here.Scope.Bindings.size();
  auto Yields = [&](Type *T) { expectType(E.Loc, T, Expected); };
  switch (E.Kind) {
  case Expr::Constant:
    Yields(typeOf(E.Const));
    break;
  case Expr::Variable:
    E.Target = lookup<Value *>(E.Name, "value");
    U.Place = E.Loc;
    if (Substitution S; E.Target)
      Yields(U.instantiate(E.Target->Ty, S));
    break;
  case Expr::Let:
    checkDefinitions(E.Definitions);
    check(*E.Args[0], Expected);
    break;
  case Expr::Exception:
    declareLocalException(E);
    check(*E.Args[0], Expected);
    break;
  case Expr::Open:
    open(*moduleNamed(E.Name));
    check(*E.Args[0], Expected);
    break;
  case Expr::Function:
    checkFunction(E, Expected);
    break;
  case Expr::Apply:
    checkApply(E, Expected);
    break;
  case Expr::If:
    check(*E.Args[0], make(Builtin.Bool));
    if (E.Args.size() == 2) {
      Yields(make(Builtin.Unit));
      E.Args.push_back(syntax::Builder{C, E.Loc}.unit());
    }
    check(*E.Args[1], Expected);
    check(*E.Args[2], Expected);
    break;
  case Expr::Sequence:
    for (Expr *Step : llvm::drop_end(E.Args))
      infer(*Step);
    check(*E.Args.back(), Expected);
    break;
  case Expr::While:
  case Expr::For:
    for (Expr *Bound : llvm::drop_end(E.Args))
      check(*Bound, make(E.Kind == Expr::For ? Builtin.Int : Builtin.Bool));
    for (Pattern *Index : E.Params)
      check(*Index, make(Builtin.Int));
    bindPatternVariables();
    infer(*E.Args.back());
    if (E.Kind == Expr::For || E.Args[0]->Name.Name != "true")
      Yields(make(Builtin.Unit));
    break;
  case Expr::Match:
    checkCases(E.Cases, infer(*E.Args[0]), Expected);
    break;
  case Expr::Try:
    check(*E.Args[0], Expected);
    checkCases(E.Cases, make(Builtin.Exn), Expected);
    break;
  case Expr::Assert:
    check(*E.Args[0], make(Builtin.Bool));
    if (E.Args[0]->Name.Name != "false")
      Yields(make(Builtin.Unit));
    break;
  case Expr::Annotated:
    Yields(resolve(*E.Annotation));
    check(*E.Args[0], Expected);
    E = Expr(*E.Args[0]);
    break;
  case Expr::Tuple:
    checkTuple(E, Expected);
    break;
  case Expr::Construct:
    checkConstruct(E, Expected);
    break;
  case Expr::List:
  case Expr::Array: {
    Type *Element = U.fresh();
    Yields(
        make(E.Kind == Expr::List ? Builtin.List : Builtin.Array, {Element}));
    for (Expr *Arg : E.Args)
      check(*Arg, Element);
    break;
  }
  case Expr::Record:
    checkRecord(E, Expected);
    break;
  case Expr::Field:
  case Expr::SetField:
    checkField(E, Expected);
    break;
  }
  Here.Scope.truncate(Mark);
}

void Typer::declareLocalException(Expr &E) {
  syntax::Builder B{C, E.Loc};
  Case Stamp{B.bind("%stamp"), nullptr,
             B.call({E.Loc, "new_stamp", {"Structural"}, true}, {B.unit()})};
  E.Kind = Expr::Let;
  E.Definitions = {C.make<syntax::Definition>({false, {Stamp}})};
  checkDefinitions(E.Definitions);
  Constructor *Ctor = declareException(*E.Spec);
  Ctor->Fields.push_back({.Ty = make(Builtin.Int)});
  Ctor->Stamp = Stamp.Lhs->Bound;
}

void Typer::checkFunction(Expr &E, Type *Expected) {
  for (Pattern *Param : E.Params) {
    Type *Arrow = Expected->resolved();
    if (Arrow->Decl != Builtin.Arrow) {
      Arrow = make(Builtin.Arrow, {U.fresh(), U.fresh()});
      expectType(E.Loc, Arrow, Expected);
    }
    check(*Param, Arrow->Args[0]);
    bindPatternVariables();
    Expected = Arrow->Args[1];
  }
  check(*E.Args[0], Expected);
}

void Typer::checkApply(Expr &E, Type *Expected) {
  Type *Callee = infer(*E.Args[0]), *Result = Callee;
  std::vector<Type *> Params;
  while (Params.size() + 1 != E.Args.size()) {
    Result = Result->resolved();
    if (!Result->Decl)
      expectType(E.Loc, make(Builtin.Arrow, {U.fresh(), U.fresh()}), Result);
    Result = Result->resolved();
    if (std::vector<Type *> Names; Result->Decl != Builtin.Arrow)
      return C.error(E.Loc, "this has type " + U.print(Callee, Names) +
                                ", and cannot take " +
                                Twine(E.Args.size() - 1) + " argument(s)");
    Params.push_back(Result->Args[0]);
    Result = Result->Args[1];
  }
  // `x |> f` is checked as `f x` is, unless f is written out there.
  const Value *Target = E.Args[0]->Target;
  if (Target && Target->External && Target->External->Symbol == "%revapply" &&
      Params.size() == 2 && E.Args[2]->Kind != Expr::Function) {
    check(*E.Args[2], Params[1]);
    check(*E.Args[1], Params[0]);
  } else {
    for (auto [Arg, Param] : llvm::zip(llvm::drop_begin(E.Args), Params))
      check(*Arg, Param);
  }
  expectType(E.Loc, Result, Expected);
}

void Typer::checkCases(ArrayRef<Case> Cases, Type *Subject, Type *Expected) {
  size_t Mark = Here.Scope.Bindings.size();
  std::vector<PatternVariables> Variables;
  for (const Case &Arm : Cases) {
    check(*Arm.Lhs, Subject);
    Variables.push_back(std::exchange(Here.Variables, {}));
  }
  for (auto [Arm, Bound] : llvm::zip(Cases, Variables)) {
    Here.Variables = std::move(Bound);
    bindPatternVariables();
    if (Arm.Guard)
      check(*Arm.Guard, make(Builtin.Bool));
    check(*Arm.Body, Expected);
    Here.Scope.truncate(Mark);
  }
}

void Typer::checkRecord(Expr &E, Type *Expected) {
  Type *Base = E.Base ? infer(*E.Base) : nullptr;
  E.Ctor = findRecord(E.Labels, !Base,
                      Base && Base->resolved()->Decl ? Base : Expected);
  if (!E.Ctor)
    return;
  std::vector<Type *> Types = arrangeFields(E, Expected), Kept;
  // `with` may change the type parameters that only the new fields use.
  if (Base)
    Kept = fieldTypes(*E.Ctor, E.Base->Loc, Base);
  for (auto [I, Arg] : llvm::enumerate(E.Args)) {
    if (Arg)
      check(*Arg, Types[I]);
    else if (Base)
      expectType(E.Base->Loc, Kept[I], Types[I]);
    else
      C.error(E.Loc, "the field " + E.Ctor->Fields[I].Label + " is missing");
  }
}

void Typer::checkField(Expr &E, Type *Expected) {
  Type *Record = infer(*E.Args[0]);
  E.Ctor = findRecord(E.Name, false, Record);
  if (!E.Ctor)
    return;
  E.FieldIndex = indexOfLabel(*E.Ctor, E.Name.Name);
  Type *T = fieldTypes(*E.Ctor, E.Loc, Record)[E.FieldIndex];
  if (E.Kind == Expr::Field)
    return expectType(E.Loc, T, Expected);
  if (!E.Ctor->Fields[E.FieldIndex].Mutable)
    C.error(E.Name.Loc, "the field " + E.Name.Name + " is not mutable");
  check(*E.Args[1], T);
  expectType(E.Loc, make(Builtin.Unit), Expected);
}

} // namespace stillpoint::ml
