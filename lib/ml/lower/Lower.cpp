#include "lower/Lower.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace stillpoint::ml::core {

using llvm::SaveAndRestore;
using syntax::Case;
using syntax::Pattern;

Program Lowering::run() {
  Result.Main = C.make<Function>({.Name = "ml.main", .Result = Types.Unit});
  Result.Main->Body = library("Startup", "main", unit(), Types.Unit);
  SmallVector<const Definition *> MustRun;
  // The work may load library modules, which bring more definitions.
  for (size_t Next = 0; !C.failed();) {
    if (Next != Front.Definitions.size()) {
      if (const Definition *D = Front.Definitions[Next++]; !D->hasInstances())
        defineGlobal(*D, nullptr);
      else if (!D->OfValues)
        MustRun.push_back(D);
    } else if (!Work.empty()) {
      Work.front()();
      Work.pop_front();
    } else if (!MustRun.empty()) {
      ensureInstance(*MustRun.pop_back_val());
    } else {
      break;
    }
  }
  llvm::stable_sort(Initializers, llvm::less_first());
  llvm::append_range(Result.Initializers,
                     llvm::make_second_range(Initializers));
  return Result;
}

// Definitions ----------------------------------------------------------------

/// Finds the arguments that make Scheme equal to T.
static void findArguments(Type *Scheme, Ty *T, TypeTable::Bindings &Found) {
  Scheme = Scheme->resolved();
  if (!Scheme->Decl)
    Found[Scheme] = T;
  for (auto [Part, Actual] : llvm::zip(Scheme->Args, T->Args))
    findArguments(Part, Actual, Found);
}

Term *Lowering::view(Term *Container) {
  const Value &V = *Container->Type->Decl->View;
  TypeTable::Bindings Found;
  findArguments(V.Ty->resolved()->Args[0], Container->Type, Found);
  return apply(variable(V, Types.substitute(V.Ty, Found)), Container);
}

/// A use of V. It asks for a copy of V's definition at this type.
Term *Lowering::variable(const Value &V, Ty *Type) {
  if (V.External)
    return external(V, Type, {});
  if (!V.Definition || !V.Definition->hasInstances()) {
    if (!V.Definition || !V.Definition->Order)
      return Variables.lookup(&V);
    Var *&Global = Globals[&V];
    return use(Global ? Global : Global = C.make<Var>({V.Name, Type, true}));
  }
  const Definition &D = *V.Definition;
  if (const std::vector<Var *> *Current = Instances[&D].Current)
    return use((*Current)[V.Index]);
  TypeTable::Bindings Found;
  findArguments(V.Ty, Type, Found);
  return use(instance(D, Found)[V.Index]);
}

const std::vector<Var *> &Lowering::instance(const Definition &D,
                                             const TypeTable::Bindings &Found) {
  Copies &All = Instances[&D];
  std::vector<Ty *> Arguments;
  Arguments.reserve(D.Generics.size());
  for (ml::Type *Generic : D.Generics)
    Arguments.push_back(TypeArguments[Generic] =
                            Found.lookup_or(Generic, Types.Unit));
  auto [It, IsNew] = All.Known.try_emplace(Arguments);
  if (IsNew) {
    for (const Value *Bound : D.Variables)
      It->second.push_back(C.make<Var>(
          {C.save(D.Prefix + Bound->Name), typeOf(Bound->Ty), D.Order != 0}));
    All.InOrder.push_back(Arguments);
    if (D.Order)
      Work.emplace_back([this, &D, Arguments] { defineGlobal(D, &Arguments); });
  }
  return It->second;
}

/// A definition that may have an effect runs even if nothing uses it.
void Lowering::ensureInstance(const Definition &D) {
  if (!D.OfValues && Instances[&D].InOrder.empty())
    instance(D, TypeTable::Bindings());
}

/// Body, with one instance of a definition. One that may have an effect runs
/// only for its first instance, from which the others are converted.
Term *Lowering::define(const Definition &D, const std::vector<Ty *> &Arguments,
                       Term *Body) {
  for (auto [Generic, Argument] : llvm::zip(D.Generics, Arguments))
    TypeArguments[Generic] = Argument;
  Copies &All = Instances[&D];
  const std::vector<Var *> &Vars = All.Known[Arguments];
  if (!D.OfValues && Arguments != All.InOrder[0]) {
    for (auto [V, Original] : llvm::zip(Vars, All.Known[All.InOrder[0]]))
      Body = let(V, convert(use(Original), V->Type), Body);
    return Body;
  }
  SaveAndRestore Inside(All.Current, &Vars);
  const Case &First = D.Bindings[0];
  return First.Lhs->isVariable() && First.Body->Kind == Expr::Function
             ? defineFunctions(D, Vars, Body)
             : defineParts(D, Vars, Body);
}

Term *Lowering::defineParts(const Definition &D, ArrayRef<Var *> Vars,
                            Term *Body) {
  const Case &Only = D.Bindings[0];
  return bindPattern(*Only.Lhs, lower(*Only.Body), Body->Type, [&] {
    for (auto [V, Copy] : llvm::zip(D.Variables, Vars))
      Body = let(Copy, Variables[V], Body);
    return Body;
  });
}

Term *Lowering::defineFunctions(const Definition &D, ArrayRef<Var *> Vars,
                                Term *Body) {
  Term *T = term(Term::Functions, Body->Type, Body);
  T->Lambdas = C.make<Group>({{}, D.Recursive, Enclosing->Siblings});
  for (auto [Binding, Self] : llvm::zip(D.Bindings, Vars))
    if (Binding.Body->Kind == Expr::Function)
      lowerFunction(*newFunction(Self, 0, T->Lambdas), *Binding.Body);
  return D.Order || T->Lambdas->Members.empty() ? Body : T;
}

/// A `let rec` of data. Each object is made empty, so that the definitions can
/// point to it, and is then filled from the value of its own.
Term *Lowering::defineCyclic(const Definition &D,
                             llvm::function_ref<Term *()> Body) {
  for (const Value *V : D.Variables)
    Variables[V] = use(var(typeOf(V->Ty), V->Name));
  std::vector<Var *> Vars = variablesOf(D);
  Term *T = Body();
  SmallVector<std::pair<Var *, Term *>> Objects;
  for (auto [Binding, Self] : llvm::reverse(llvm::zip(D.Bindings, Vars))) {
    const Expr &E = *Binding.Body;
    if (E.Kind == Expr::Function || C.failed())
      continue;
    Self->Type->HasIdentity = true;
    Var *Built = var(Self->Type);
    Term *Empty = nullptr;
    if (E.Kind == Expr::Array) {
      Term *Size = integer(std::ssize(E.Args)), *Start = integer(0);
      Empty = prim(Primitive::Create, Self->Type, Size);
      T = let(nullptr,
              prim(Primitive::Blit, Types.Unit,
                   {use(Built), Start, use(Self), Start, Size}),
              T);
    } else {
      Empty =
          construct(Self->Type, E.Ctor ? E.Ctor->Index : E.Kind == Expr::List);
      Empty->Unfinished = true;
      for (auto [I, Type] :
           llvm::enumerate(Types.constructors(Self->Type)[Empty->Ctor])) {
        Empty->Args.push_back(prim(Primitive::Zero, Type, {}));
        Term *Part = field(use(Built), Empty->Ctor, I);
        T = let(nullptr, setField(use(Self), Empty->Ctor, I, Part), T);
      }
    }
    T = let(Built, lower(E), T);
    Objects.emplace_back(Self, Empty);
  }
  T = defineFunctions(D, Vars, T);
  for (auto [Self, Empty] : Objects)
    T = let(Self, Empty, T);
  return T;
}

/// Of a definition that is not copied.
std::vector<Var *> Lowering::variablesOf(const Definition &D) {
  std::vector<Var *> Vars;
  Vars.reserve(D.Variables.size());
  for (const Value *V : D.Variables)
    Vars.push_back(variable(*V, typeOf(V->Ty))->V);
  return Vars;
}

void Lowering::defineGlobal(const Definition &D,
                            const std::vector<Ty *> *Arguments) {
  Types.Place = Loc = D.Bindings[0].Lhs->Loc;
  auto *F = Enclosing =
      C.make<Function>({.Name = C.save(D.Prefix + "(toplevel)"),
                        .Loc = Loc,
                        .Result = Types.Unit});
  if (Arguments)
    F->Body = define(D, *Arguments, unit());
  else if (D.Recursive)
    F->Body = defineCyclic(D, [&] { return unit(); });
  else
    F->Body = defineParts(D, variablesOf(D), unit());
  if (F->Body->Kind != Term::Construct)
    Initializers.emplace_back(D.Order, F);
}

Term *Lowering::lowerLet(ArrayRef<Definition *> Rest, const Expr &Body) {
  if (Rest.empty())
    return lower(Body);
  const Definition &D = *Rest.front();
  auto Continue = [&] { return lowerLet(Rest.drop_front(), Body); };
  if (!D.OfValues && D.Recursive)
    return defineCyclic(D, Continue);
  if (!D.hasInstances())
    return bindPattern(*D.Bindings[0].Lhs, lower(*D.Bindings[0].Body),
                       typeOf(Body.Ty), Continue);
  // The uses come first, since they say which copies to make.
  Term *T = Continue();
  ensureInstance(D);
  for (const std::vector<Ty *> &Arguments :
       llvm::reverse(Instances[&D].InOrder))
    T = define(D, Arguments, T);
  Instances.erase(&D);
  return T;
}

Term *Lowering::bindPattern(Pattern &P, Term *Subject, Ty *Type,
                            llvm::function_ref<Term *()> Body) {
  if (P.Kind == Pattern::Any)
    return let(nullptr, Subject, Body());
  if (!P.isVariable())
    return match(
        Subject, Case{&P}, [&](const Case &) { return Body(); },
        raise(failure(Types.Builtin.MatchFailure, P.Loc), Type));
  return with(Subject, [&](Term *Atom) {
    if (Atom->V && Atom->V->Name.empty())
      Atom->V->Name = P.Bound->Name;
    Variables[P.Bound] = Atom;
    return Body();
  });
}

// Functions ------------------------------------------------------------------

/// A function of Self's type, with no body yet.
Function *Lowering::newFunction(Var *Self, size_t Arity, Group *Siblings) {
  auto *F = C.make<Function>(
      {.Name = Self->Name, .Loc = Loc, .Result = Self->Type, .Self = Self});
  if (Self->Global)
    Self->Static = F;
  else
    F->Name = C.save(Enclosing->Name.take_front(200) + "." +
                     (F->Name.empty() ? "(fun)" : F->Name));
  F->Siblings = Siblings ? Siblings : C.make<Group>();
  if (!Siblings && !Self->Global)
    F->Siblings->Parent = Enclosing->Siblings;
  F->Siblings->Members.push_back(F);
  for (; Arity != 0; --Arity, F->Result = F->Result->Args[1])
    F->Params.push_back(var(F->Result->Args[0]));
  return F;
}

Term *Lowering::closure(Function *F) {
  Term *T = term(Term::Functions, F->Self->Type, use(F->Self));
  T->Lambdas = F->Siblings;
  return T;
}

/// `fun a -> fun b -> e` is one function of two parameters.
void Lowering::lowerFunction(Function &F, const Expr &E) {
  SaveAndRestore Inside(Enclosing, &F);
  F.Loc = E.Loc;
  F.NoInline = E.NoInline;
  std::vector<Pattern *> Patterns;
  const Expr *Body = &E;
  for (bool Inert = true; Inert && Body->Kind == Expr::Function;
       Body = Body->Args[0]) {
    llvm::append_range(Patterns, Body->Params);
    Inert = llvm::all_of(Body->Params, std::mem_fn(&Pattern::isInert));
  }
  std::function<Term *()> Next = [&] {
    if (F.Params.size() == Patterns.size() || C.failed())
      return lower(*Body);
    Pattern &P = *Patterns[F.Params.size()];
    Var *Param = F.Params.emplace_back(var(F.Result->Args[0]));
    F.Result = F.Result->Args[1];
    return bindPattern(P, use(Param), typeOf(Body->Ty), Next);
  };
  F.Body = Next();
}

SmallVector<Term *> Lowering::lowerAll(ArrayRef<Expr *> Exprs) {
  SmallVector<Term *> Terms;
  for (const Expr *E : Exprs)
    Terms.push_back(lower(*E));
  return Terms;
}

Term *Lowering::lowerApply(const Expr &Callee, ArrayRef<Expr *> Args) {
  auto Prepend = [&](ArrayRef<Expr *> Front, ArrayRef<Expr *> Back) {
    SmallVector<Expr *> All(Front.drop_front());
    llvm::append_range(All, Back);
    return lowerApply(*Front[0], All);
  };
  if (Callee.Kind == Expr::Apply)
    return Prepend(Callee.Args, Args);
  const Value *Target = Callee.Kind == Expr::Variable ? Callee.Target : nullptr;
  StringRef Symbol = Target && Target->External ? Target->External->Symbol : "";
  if (Symbol == "%apply" && Args.size() >= 2)
    return Prepend(Args, {});
  if (Symbol == "%revapply" && Args.size() >= 2)
    return Prepend({Args[1], Args[0]}, Args.drop_front(2));

  SmallVector<Term *> Operands = lowerAll(Args);
  Ty *Type = typeOf(Callee.Ty);
  Term *Head = Symbol.empty() ? lower(Callee) : nullptr;
  if (C.failed())
    return unit();
  return Head ? apply(Head, Operands) : external(*Target, Type, Operands);
}

// Expressions ----------------------------------------------------------------

Term *Lowering::failure(const Constructor *Exception, SMLoc Where) {
  auto [File, Line, Column] = C.position(Where);
  return construct(
      Types.Exn, Exception->Index,
      construct(Types.constructors(Types.Exn)[Exception->Index][0], 0,
                {string(File), integer(Line), integer(Column - 1)}));
}

Term *Lowering::lowerFor(const Expr &E) {
  bool Up = E.Const.Integer > 0;
  return with(lower(*E.Args[0]), [&](Term *First) {
    return with(lower(*E.Args[1]), [&](Term *Last) {
      auto Before = [&](Primitive Op, Term *I) {
        return prim(Op, Types.Bool, {Up ? I : Last, Up ? Last : I});
      };
      Var *Loop = var(Types.Unit),
          *Index = var(Types.Int, E.Params[0]->Name.Name);
      Term *I = Variables[E.Params[0]->Bound] = use(Index);
      Term *Next = prim(Primitive::Step, Types.Int, {I, integer(Up ? 1 : -1)});
      Term *Again =
          ifThen(Before(Primitive::Less, I), jump(Loop, Next), unit());
      Term *Start = ifThen(Before(Primitive::LessEqual, First),
                           jump(Loop, First), unit());
      return loop(Loop, Index, Start, let(nullptr, lower(*E.Args[2]), Again));
    });
  });
}

/// A `match` or a `try`.
Term *Lowering::lowerMatch(const Expr &E, Ty *Type) {
  std::vector<Case> Cases, Handlers;
  for (const Case &Arm : E.Cases) {
    std::vector<Pattern *> OfValues, OfExceptions;
    for (Pattern *Side : Arm.alternatives())
      if (Side->Kind == Pattern::Raised)
        OfExceptions.push_back(Side->Args[0]);
      else
        (E.Kind == Expr::Try ? OfExceptions : OfValues).push_back(Side);
    auto Add = [&](std::vector<Case> &To, const std::vector<Pattern *> &Sides) {
      if (Sides.size() > 1)
        To.emplace_back(Arm).Lhs =
            C.make<Pattern>({Pattern::Or, Arm.Lhs->Loc, Sides});
      else if (!Sides.empty())
        To.emplace_back(Arm).Lhs = Sides[0];
    };
    Add(Cases, OfValues);
    Add(Handlers, OfExceptions);
  }
  auto Body = [&](const Case &Arm) { return lower(*Arm.Body); };
  auto Match = [&](Term *Subject) {
    return match(Subject, Cases, Body,
                 raise(failure(Types.Builtin.MatchFailure, E.Loc), Type));
  };
  auto Try = [&](Term *Guarded) {
    Term *Caught = use(var(Types.Exn, "exception"));
    Term *T =
        term(Term::Try, Type,
             {Guarded, match(Caught, Handlers, Body, raise(Caught, Type))});
    T->V = Caught->V;
    return T;
  };
  Term *Subject = lower(*E.Args[0]);
  if (E.Kind == Expr::Try)
    return Try(Subject);
  if (!Handlers.empty()) {
    Var *Returned = var(Type), *Outcome = var(Subject->Type);
    Term *Guarded = Try(jump(Returned, Subject));
    return join(Returned, Outcome, Guarded, Match(use(Outcome)));
  }
  Term *T = Match(Subject);
  // The one tuple that ocamlopt evaluates from first to last.
  if (E.Args[0]->Kind == Expr::Tuple)
    for (Term *&Part : llvm::reverse(Subject->Args)) {
      Var *V = var(Part->Type);
      T = let(V, std::exchange(Part, use(V)), T);
    }
  return T;
}

Term *Lowering::lowerRecord(const Expr &E, Ty *Type) {
  return with(E.Base ? lower(*E.Base) : integer(0), [&](Term *Base) {
    SmallVector<Term *> Fields;
    for (auto [I, Arg] : llvm::enumerate(E.Args))
      Fields.push_back(Arg || C.failed() ? lower(Arg ? *Arg : E)
                                         : field(Base, 0, I));
    return construct(Type, 0, Fields);
  });
}

Term *Lowering::lower(const Expr &E) {
  SaveAndRestore Here(Loc, E.Loc);
  Types.Place = Loc;
  Ty *Type = C.failed() ? nullptr : typeOf(E.Ty);
  if (C.failed())
    return unit();
  switch (E.Kind) {
  case Expr::Constant:
    return literal(E.Const);
  case Expr::Variable:
    return variable(*E.Target, Type);
  case Expr::Let:
  case Expr::Open:
  case Expr::Exception:
  case Expr::Annotated:
    return lowerLet(E.Definitions, *E.Args[0]);
  case Expr::Function: {
    Function *F = newFunction(var(Type), 0);
    lowerFunction(*F, E);
    return closure(F);
  }
  case Expr::Apply:
    return lowerApply(*E.Args[0], ArrayRef(E.Args).drop_front());
  case Expr::If: {
    SmallVector<Term *> Parts = lowerAll(E.Args);
    return ifThen(Parts[0], Parts[1], Parts[2]);
  }
  case Expr::Sequence: {
    SmallVector<Term *> Steps = lowerAll(E.Args);
    Term *T = Steps.pop_back_val();
    while (!Steps.empty())
      T = let(nullptr, Steps.pop_back_val(), T);
    return T;
  }
  case Expr::While: {
    SmallVector<Term *> Parts = lowerAll(E.Args);
    Var *Loop = var(Type);
    Term *Done = prim(Primitive::Zero, Type, {}); // Any type for `while true`.
    return loop(Loop, {}, jump(Loop),
                ifThen(Parts[0], let(nullptr, Parts[1], jump(Loop)), Done));
  }
  case Expr::For:
    return lowerFor(E);
  case Expr::Match:
  case Expr::Try:
    return lowerMatch(E, Type);
  case Expr::Assert: {
    Term *Exception = failure(Types.Builtin.AssertFailure, E.Loc);
    if (E.Args[0]->Name.Name == "false")
      return raise(Exception, Type);
    return prim(Primitive::Require, Type, {lower(*E.Args[0]), Exception});
  }
  case Expr::Tuple:
  case Expr::Construct:
    return construct(Type, E.Ctor ? E.Ctor->Index : 0, lowerAll(E.Args));
  case Expr::List: {
    SmallVector<Term *> Elements = lowerAll(E.Args);
    Term *List = construct(Type, 0);
    while (!Elements.empty())
      List = construct(Type, 1, {Elements.pop_back_val(), List});
    return List;
  }
  case Expr::Array:
    return term(Term::Array, Type, lowerAll(E.Args));
  case Expr::Record:
    return lowerRecord(E, Type);
  case Expr::Field:
  case Expr::SetField: {
    SmallVector<Term *> Parts = lowerAll(E.Args);
    if (C.failed())
      return unit();
    if (E.Kind == Expr::Field)
      return field(Parts[0], 0, E.FieldIndex);
    Parts[1]->Type->Overwritten = true;
    return setField(Parts[0], 0, E.FieldIndex, Parts[1]);
  }
  }
  llvm_unreachable("unknown expression");
}

} // namespace stillpoint::ml::core
