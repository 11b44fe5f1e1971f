// Uses of `external` values: primitives, and calls of C.
#include "lower/Lower.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace stillpoint::ml::core {

Term *Lowering::library(StringRef Module, StringRef Name, ArrayRef<Term *> Args,
                        Ty *Type) {
  const Value *V = Front.libraryValue(Module, Name);
  if (C.failed())
    return unit();
  for (Term *Arg : llvm::reverse(Args))
    Type = Types.arrow(Arg->Type, Type);
  return apply(variable(*V, Type), Args);
}

/// V, which has the given type here, applied to any number of arguments.
Term *Lowering::external(const Value &V, Ty *Type, ArrayRef<Term *> Args) {
  size_t Arity = 0;
  for (ml::Type *T = V.Ty; T->Decl == Types.Builtin.Arrow; T = T->Args[1])
    ++Arity;
  if (Args.size() == Arity)
    return expand(*V.External, Type->result(Arity), Args);
  Function *F = newFunction(var(Type, V.Name), Arity);
  SmallVector<Term *> Params;
  for (Var *Param : F->Params)
    Params.push_back(use(Param));
  F->Body = expand(*V.External, F->Result, Params);
  return Args.empty() ? closure(F) : apply(closure(F), Args);
}

Term *Lowering::expand(const syntax::Item &I, Ty *Type, ArrayRef<Term *> Args) {
  StringRef Name = I.Symbol;
  if (!Name.consume_front("%")) {
    Term *T = term(Term::CallC, Type, Args);
    T->External = &I;
    return T;
  }
  if (Args.size() == 1) {
    if (Name == "hash")
      return hash(Args[0]);
    if (Name == "exception_name" || Name == "exception_arguments" ||
        Name == "describe")
      return with(Args[0], [&](Term *X) { return describe(Name, X, Type); });
    // A local one is called only on the thread that names it.
    if (Name == "c_function" || Name == "local_c_function") {
      Result.Parallel |= Name == "c_function";
      return term(Term::CFunction, Type, Args);
    }
  }
  if (Args.size() == 2) {
    if (Name == "sequand")
      return ifThen(Args[0], Args[1], boolean(false));
    if (Name == "sequor")
      return ifThen(Args[0], boolean(true), Args[1]);
    if (Name == "apply" || Name == "revapply")
      return apply(Args[Name != "apply"], Args[Name == "apply"]);
    if (Term *T = expandComparison(Name, Args[0], Args[1]))
      return T;
  }
  if (Args.size() == (Name == "set" ? 3 : 2) &&
      llvm::is_contained({"div", "mod", "get", "set"}, Name))
    return expandChecked(Name, Type, Args);
  return basic(I, Type, Args);
}

/// Null if Name is no comparison.
Term *Lowering::expandComparison(StringRef Name, Term *A, Term *B) {
  auto Test = [&](Primitive Op, Term *X, Term *Y) {
    return prim(Op, Types.Bool, {X, Y});
  };
  if (Name == "notequal" || Name == "noteq")
    return prim(Primitive::Not, Types.Bool,
                expandComparison(Name.substr(3), A, B));
  if (Name == "equal" || Name == "eq") {
    for (auto [Subject, Other] : {std::pair{A, B}, {B, A}})
      if (Other->Kind == Term::Construct && Other->Args.empty())
        return ifIs(Subject, Other->Ctor, boolean(true), boolean(false));
    if (Name == "equal")
      return relate(Equal, A, B);
    A->Type->HasIdentity = true;
    return Test(Primitive::SameBits, A, B);
  }
  if (Name == "compare")
    return relate(Compare, A, B);
  if (Name == "same")
    return A->Type == Types.String
               ? relate(Equal, A, B)
               : Test(Primitive::Equal, relate(Compare, A, B), integer(0));

  bool Greater = Name.consume_front("greater");
  if (!Greater && !Name.consume_front("less"))
    return nullptr;
  Primitive Op = Name.empty() ? Primitive::Less : Primitive::LessEqual;
  return with(B, [&](Term *Right) {
    return with(A, [&](Term *Left) {
      if (Greater)
        std::swap(Left, Right);
      return isScalar(A->Type) || A->Type == Types.Float
                 ? Test(Op, Left, Right)
                 : Test(Op, relate(PartialCompare, Left, Right), integer(0));
    });
  });
}

/// Division and indexing.
Term *Lowering::expandChecked(StringRef Name, Ty *Type, ArrayRef<Term *> Args) {
  SmallVector<Term *> Atoms;
  for (Term *Arg : Args)
    Atoms.push_back(Arg->Kind == Term::Int ? Arg : use(var(Arg->Type)));
  Primitive Op = llvm::StringSwitch<Primitive>(Name)
                     .Case("div", Primitive::Div)
                     .Case("mod", Primitive::Mod)
                     .Case("get", Primitive::Get)
                     .Default(Primitive::Set);
  Term *T = prim(Op, Type, Atoms);
  auto Require = [&](Term *Test, const Constructor *E, ArrayRef<Term *> Text) {
    Term *Exception = construct(Types.Exn, E->Index, Text);
    T = let(nullptr, prim(Primitive::Require, Types.Unit, {Test, Exception}),
            T);
  };
  if (Op == Primitive::Get || Op == Primitive::Set)
    Require(prim(Primitive::InBounds, Types.Bool, {Atoms[0], Atoms[1]}),
            Types.Builtin.InvalidArgument, string("index out of bounds"));
  else if (Atoms[1]->Const.Integer == 0)
    Require(expandComparison("notequal", Atoms[1], integer(0)),
            Types.Builtin.DivisionByZero, {});
  if (Op == Primitive::Set)
    Args[2]->Type->Overwritten = true;
  for (auto [Atom, Arg] : llvm::zip(Atoms, Args))
    T = Atom == Arg ? T : let(Atom->V, Arg, T);
  return T;
}

/// One of Primitives.def.
Term *Lowering::basic(const syntax::Item &I, Ty *Type, ArrayRef<Term *> Args) {
  static constexpr std::tuple<StringRef, size_t, Primitive> Table[] = {
#define PRIMITIVE(Name, Spelling, Arity, Effects)                              \
  {"%" Spelling, Arity, Primitive::Name},
#include "lower/Primitives.def"
  };
  for (auto [Spelling, Arity, Op] : Table) {
    if (Spelling != I.Symbol || Spelling == "%" || Arity != Args.size())
      continue;
    if (Op == Primitive::Set || Op == Primitive::Blit)
      Types.element(Args[0]->Type)->Overwritten = true;
    else if (Op >= Primitive::AtomicGet && Op <= Primitive::AtomicAdd)
      Types.constructors(Args[0]->Type)[0][0]->HasIdentity = true;
    else if (Op == Primitive::ToReference || Op == Primitive::OfReference)
      (Op == Primitive::ToReference ? Args[0]->Type : Type)->HasIdentity = true;
    return prim(Op, Type, Args);
  }
  C.error(I.Name.Loc, "there is no primitive " + I.Symbol + " of " +
                          Twine(Args.size()) + " argument(s)");
  return unit();
}

/// An exception's name, or its arguments or a value's parts as a list of
/// strings.
Term *Lowering::describe(StringRef Name, Term *Subject, Ty *Type) {
  if (Name == "describe")
    return Subject->Type->is(TypeDecl::Tuple)
               ? describeAll(fieldsOf(Subject, 0), Type)
               : describeAll(Subject, Type);
  return eachConstructor(Subject, [&](unsigned Index) {
    const Constructor *Ctor = Types.Exn->Decl->Constructors[Index];
    if (Name == "exception_name")
      return string(Ctor->Name);
    SmallVector<Term *> Fields = fieldsOf(Subject, Index);
    if (Ctor == Types.Builtin.MatchFailure ||
        Ctor == Types.Builtin.AssertFailure)
      Fields = fieldsOf(Fields[0], 0);
    return describeAll(ArrayRef(Fields).drop_back(Ctor->Stamp != nullptr),
                       Type);
  });
}

Term *Lowering::describeAll(ArrayRef<Term *> Values, Ty *Type) {
  Term *List = construct(Type, 0);
  for (Term *V : llvm::reverse(Values)) {
    Term *Text = string("_");
    if (isScalar(V->Type))
      Text = library("Printexc", "_int",
                     prim(Primitive::Identity, Types.Int, V), Types.String);
    else if (V->Type == Types.Float || V->Type == Types.String)
      Text = library("Printexc", V->Type == Types.Float ? "_float" : "_string",
                     V, Types.String);
    else if (V->Type->is(TypeDecl::Variant))
      for (auto [Ctor, Tag] : llvm::enumerate(tagsOf(V->Type)))
        if (Types.constructors(V->Type)[Ctor].empty())
          Text = ifIs(V, static_cast<int64_t>(Ctor), string(C.save(Twine(Tag))),
                      Text);
    List = construct(Type, 1, {Text, List});
  }
  return List;
}

} // namespace stillpoint::ml::core
