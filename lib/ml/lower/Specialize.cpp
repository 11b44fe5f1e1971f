// Removes functions as values, by evaluating at compile time all that has to do
// with which function is which.
//
// A closure is *known* while we can tell its code. It then costs nothing: what
// it captured travels as plain variables, and a call goes to a copy of the code
// made for the closure and for any known closures among the arguments. So
// `List.map f` gets a loop with f in it, and local functions are lambda-lifted.
//
// A closure that is stored, returned or chosen at run time is *materialised*,
// as a new constructor of its function type (Reynolds's defunctionalisation).
// Calling one dispatches on that constructor.
#include "lower/Core.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/SaveAndRestore.h"

#include <bit>
#include <functional>

namespace stillpoint::ml::core {
namespace {

using llvm::SaveAndRestore;

/// LLVM does most inlining. We inline wrappers such as `ref` and `!`, and small
/// functions that return closures, which then stay known. Sizes count terms.
constexpr unsigned WrapperSize = 12, ClosureMakerSize = 80, InlineBudget = 400;
/// A known closure holds at most this many others, and this many of its code.
constexpr unsigned MaxKnownParts = 100, MaxSelfNesting = 2;

struct Closure;

/// What we know of a value: one of the two is null.
struct Operand {
  Term *Atom = nullptr;
  const Closure *Known = nullptr;
};

struct Closure {
  const Function *Code = nullptr;
  std::vector<Operand> Captured; ///< The free variables of Code's group.
  std::vector<Operand> Applied;  ///< The arguments so far.

  Ty *type() const { return Code->Self->Type->result(Applied.size()); }
};

/// A closure split into what is known and the atoms that it holds.
struct Shape {
  std::vector<const void *> Key; ///< Equal for closures of the same shape.
  std::vector<Term *> Atoms;
  std::vector<Var *> Holes;          ///< A new variable for each atom.
  const Closure *Template = nullptr; ///< The closure, with holes for atoms.
  llvm::DenseMap<const void *, std::pair<size_t, Operand>> Seen{};
};

struct GroupInfo {
  llvm::SetVector<Var *> Free;
  unsigned Size = 0;
};

/// The materialised closures of one function type, and the ways to call them.
struct ClosureType {
  std::map<std::vector<const void *>, unsigned> Ctors;
  std::vector<Shape> Shapes;
  std::map<size_t, Dispatch *> Tables;
};

class Specializer : Builder {
public:
  explicit Specializer(TypeTable &Types) : Builder(Types) {}
  Program run(const Program &Source);

private:
  using Scope = llvm::DenseMap<const Var *, Operand>;

  const GroupInfo &infoOf(const Group *G);
  void survey(const Term &T, GroupInfo &Info, llvm::DenseSet<Var *> &Bound);

  Operand evaluate(const Term &T);
  Term *block(llvm::function_ref<Operand()> Contents);
  Term *block(const Term *T) {
    return block([&] { return evaluate(*T); });
  }
  Operand emit(Term *T);
  Operand lookup(const Var *V);
  void bind(const Var *V, Operand Value);
  Var *rename(const Var *V);
  Operand close(Closure K);
  void defineFunctions(const Group &G);
  Operand apply(Operand Callee, ArrayRef<Operand> Args);
  Operand enter(const Closure &K);
  Operand callKnown(Closure K);

  Operand abstract(Operand Value, Shape &S, bool IsArgument = false);
  Shape shapeOf(const Closure &K);
  Term *atom(Operand Value);
  Dispatch *tableFor(Ty *Type, size_t Arity);
  Function *entry(Ty *Type, unsigned Ctor, size_t Arity);
  Term *cFunction(const Term &T);
  Function *schedule(const Function &Like, std::vector<Var *> Params, Ty *Type,
                     std::function<Operand()> Body);

  Program Result;
  std::deque<std::function<void()>> Work;
  std::map<const Group *, GroupInfo> Groups;
  std::map<std::vector<const void *>, Function *> Instances;
  std::map<Ty *, ClosureType> ClosureTypes;
  Scope Globals, Locals;
  std::vector<std::pair<Var *, Term *>> Pending; ///< Of the current block.
  unsigned Inlined = 0;                          ///< Size, while inlining.
};

Program Specializer::run(const Program &Source) {
  Result.Parallel = Source.Parallel;
  auto Start = [&](const Function *F) {
    schedule(*F, {}, Types.Unit, [this, F] { return evaluate(*F->Body); });
    Function *Copy = Result.Functions.back();
    Result.Functions.pop_back();
    return Copy;
  };
  // The queue does these first, so functions find all the globals bound.
  for (const Function *F : Source.Initializers)
    Result.Initializers.push_back(Start(F));
  Result.Main = Start(Source.Main);
  for (; !Work.empty() && !C.failed(); Work.pop_front())
    Work.front()();
  return Result;
}

Function *Specializer::schedule(const Function &Like, std::vector<Var *> Params,
                                Ty *Type, std::function<Operand()> Body) {
  auto *F = C.make<Function>(
      {Like.Name, Like.Loc, std::move(Params), nullptr, Type, Like.NoInline});
  Work.emplace_back([this, F, Body = std::move(Body)] {
    Locals = Scope();
    Loc = F->Loc;
    F->Body = block(Body);
  });
  return Result.Functions.emplace_back(F);
}

// Free variables -------------------------------------------------------------

const GroupInfo &Specializer::infoOf(const Group *G) {
  auto [It, IsNew] = Groups.try_emplace(G);
  if (!IsNew)
    return It->second;
  llvm::DenseSet<Var *> Bound;
  for (const Function *F : G->Members) {
    Bound.insert(F->Self);
    Bound.insert_range(F->Params);
    survey(*F->Body, It->second, Bound);
  }
  It->second.Free.remove_if([&](Var *V) { return Bound.contains(V); });
  return It->second;
}

void Specializer::survey(const Term &T, GroupInfo &Info,
                         llvm::DenseSet<Var *> &Bound) {
  Info.Size += T.Kind > Term::Let;
  if (T.Kind == Term::Use && !T.V->Global)
    Info.Free.insert(T.V);
  else if (T.V)
    Bound.insert(T.V);
  Bound.insert_range(T.Params);
  if (T.Kind == Term::Functions) {
    const GroupInfo &Inner = infoOf(T.Lambdas);
    Info.Free.insert_range(Inner.Free);
    Info.Size += Inner.Size;
    for (const Function *F : T.Lambdas->Members)
      Bound.insert(F->Self);
  }
  for (const Term *Arg : T.Args)
    survey(*Arg, Info, Bound);
}

// Evaluation -----------------------------------------------------------------

/// The term that does what Contents emits and then yields its value.
Term *Specializer::block(llvm::function_ref<Operand()> Contents) {
  size_t Mark = Pending.size();
  Term *T = atom(Contents());
  if (Pending.size() > Mark && T->V == Pending.back().first && !T->V->Global) {
    T = Pending.back().second; // It may be a tail call.
    Pending.pop_back();
  }
  for (; Pending.size() > Mark; Pending.pop_back())
    T = let(Pending.back().first, Pending.back().second, T);
  return T;
}

Operand Specializer::emit(Term *T) {
  Pending.emplace_back(var(T->Type), T);
  return {use(Pending.back().first)};
}

Operand Specializer::lookup(const Var *V) {
  if (V->Static)
    return {.Known = C.make<Closure>({V->Static})};
  return (V->Global ? Globals : Locals).at(V);
}

void Specializer::bind(const Var *V, Operand Value) {
  if (Value.Atom && Value.Atom->V && Value.Atom->V->Name.empty())
    Value.Atom->V->Name = V->Name;
  (V->Global ? Globals : Locals)[V] = Value;
  if (V->Global)
    for (Term *Atom :
         Value.Known ? shapeOf(*Value.Known).Atoms : std::vector{Value.Atom})
      if (Atom->V)
        Atom->V->Global = true;
}

Var *Specializer::rename(const Var *V) {
  Var *Copy = var(V->Type, V->Name);
  Locals[V] = {use(Copy)};
  return Copy;
}

Operand Specializer::evaluate(const Term &T) {
  SaveAndRestore Here(Loc, Inlined || T.Kind <= Term::Let ? Loc : T.Loc);
  if (C.failed())
    return {use(var(T.Type))};
  switch (T.Kind) {
  case Term::Use:
    return lookup(T.V);
  case Term::Int:
  case Term::Float:
  case Term::String:
    return {copy(T)};
  case Term::Let:
    if (Operand Value = evaluate(*T.Args[0]); T.V)
      bind(T.V, Value);
    return evaluate(*T.Args[1]);
  case Term::Functions:
    defineFunctions(*T.Lambdas);
    return evaluate(*T.Args[0]);
  case Term::Apply: {
    SmallVector<Operand> Parts(T.Args.size());
    for (size_t I = Parts.size(); I-- != 0;)
      Parts[I] = evaluate(*T.Args[I]);
    return apply(Parts[0], ArrayRef(Parts).drop_front());
  }
  case Term::CFunction:
    return emit(cFunction(T));
  default:
    break;
  }

  Term *Copy = copy(T);
  if (T.V)
    Copy->V = T.Kind == Term::Jump ? lookup(T.V).Atom->V : rename(T.V);
  for (Var *&Param : Copy->Params)
    Param = rename(Param);
  size_t Operands = T.Kind == Term::Switch ? 1 : T.Args.size();
  if (T.Kind == Term::Join || T.Kind == Term::Try)
    Operands = 0;
  for (size_t I = Operands; I-- != 0;)
    Copy->Args[I] = atom(evaluate(*T.Args[I]));
  for (Term *&Arm : llvm::drop_begin(Copy->Args, Operands))
    Arm = block(Arm);
  return emit(Copy);
}

/// Counts the closures within Value, and says how deeply Code nests there.
unsigned nestingOf(const Function *Code, Operand Value,
                   llvm::DenseMap<const Closure *, unsigned> &Parts) {
  if (!Value.Known)
    return 0;
  if (auto It = Parts.find(Value.Known); It != Parts.end())
    return It->second;
  unsigned Deepest = 0;
  for (Operand Part :
       llvm::concat<const Operand>(Value.Known->Captured, Value.Known->Applied))
    Deepest = std::max(Deepest, nestingOf(Code, Part, Parts));
  return Parts[Value.Known] = Deepest + (Value.Known->Code == Code);
}

/// Recursion can wrap closures in closures for ever. So that there are finitely
/// many shapes, and not far more than the source has functions, the parts of a
/// closure that is too involved are materialised.
Operand Specializer::close(Closure K) {
  bool Exhausted = Instances.size() > 1000 + 10 * Groups.size();
  llvm::DenseMap<const Closure *, unsigned> Parts;
  for (Operand &Part : llvm::concat<Operand>(K.Captured, K.Applied))
    if (Part.Known &&
        (Exhausted || nestingOf(K.Code, Part, Parts) >= MaxSelfNesting ||
         Parts.size() > MaxKnownParts))
      Part = {atom(Part)};
  return {.Known = C.make<Closure>(std::move(K))};
}

void Specializer::defineFunctions(const Group &G) {
  Closure K{G.Members[0]};
  for (const Var *V : infoOf(&G).Free)
    K.Captured.push_back(lookup(V));
  K = *close(K).Known;
  for (const Function *F : G.Members) {
    K.Code = F;
    Operand Value{.Known = C.make<Closure>(K)};
    bind(F->Self, K.type()->HasIdentity ? Operand{atom(Value)} : Value);
  }
}

Operand Specializer::apply(Operand Callee, ArrayRef<Operand> Args) {
  if (Args.empty())
    return Callee;
  if (!Callee.Known) {
    Ty *Type = Callee.Atom->Type;
    Term *T = term(Term::CallClosure, Type->result(Args.size()), Callee.Atom);
    for (Operand Arg : Args)
      T->Args.push_back(atom(Arg));
    T->Table = tableFor(Type, Args.size());
    return emit(T);
  }
  Closure K = *Callee.Known;
  size_t Missing = K.Code->Params.size() - K.Applied.size();
  llvm::append_range(K.Applied, Args.take_front(Missing));
  if (Args.size() >= Missing)
    return apply(callKnown(std::move(K)), Args.drop_front(Missing));
  Operand Partial = close(K);
  return K.type()->HasIdentity ? Operand{atom(Partial)} : Partial;
}

/// Evaluates the body of a closure that has all its arguments.
Operand Specializer::enter(const Closure &K) {
  Scope Outer = std::exchange(Locals, Scope());
  const Group *G = K.Code->Siblings;
  for (auto [V, Value] : llvm::zip(infoOf(G).Free, K.Captured))
    bind(V, Value);
  for (const Function *F : G->Members)
    if (G->Recursive && !F->Self->Static)
      bind(F->Self, {.Known = C.make<Closure>({F, K.Captured})});
  for (auto [V, Value] : llvm::zip(K.Code->Params, K.Applied))
    bind(V, Value);
  Operand Value = evaluate(*K.Code->Body);
  Locals = std::move(Outer);
  return Value;
}

bool isWithin(const Group *Inner, const Group *Outer) {
  while (Inner && Inner->Parent != Outer)
    Inner = Inner->Parent;
  return Inner;
}

Operand Specializer::callKnown(Closure K) {
  const Group *G = K.Code->Siblings;
  unsigned Size = G->Recursive ? 0 : infoOf(G).Size + 1;
  bool MakesClosure = K.Code->Result->is(TypeDecl::Arrow);
  if (!G->Recursive && !K.Code->NoInline && Inlined + Size <= InlineBudget &&
      Size <= (MakesClosure ? ClosureMakerSize : WrapperSize)) {
    bool Outermost = std::exchange(Inlined, Inlined + Size) == 0;
    Operand Value = enter(K);
    Inlined = Outermost ? 0 : Inlined;
    return Value;
  }
  // A function that passes itself new closures, such as continuations, would
  // only be unrolled.
  for (Operand &Arg : K.Applied)
    if (Arg.Known && G->Recursive && isWithin(Arg.Known->Code->Siblings, G))
      Arg = {atom(Arg)};
  Shape S = shapeOf(*close(std::move(K)).Known);
  Function *&Instance = Instances[S.Key];
  if (!Instance)
    Instance = schedule(*S.Template->Code, S.Holes, S.Template->type(),
                        [this, Whole = S.Template] { return enter(*Whole); });
  return emit(call(Instance, S.Atoms));
}

// Shapes ---------------------------------------------------------------------

/// Value with holes for its atoms. What occurs twice gets one hole, and globals
/// get none; but an argument always gets one, so that calls share their copies.
Operand Specializer::abstract(Operand Value, Shape &S, bool IsArgument) {
  const void *Identity = Value.Known;
  if (Value.Atom && !IsArgument)
    Identity = Value.Atom->V;
  if (Value.Atom && Identity && Value.Atom->V->Global) {
    S.Key.push_back(Identity);
    return Value;
  }
  if (auto It = S.Seen.find(Identity); Identity && It != S.Seen.end()) {
    S.Key.push_back(std::bit_cast<void *>(2 * It->second.first + 1));
    return It->second.second;
  }
  size_t Position = S.Key.size();
  Operand Copy;
  if (Value.Atom) {
    S.Key.push_back(nullptr);
    S.Atoms.push_back(Value.Atom);
    Copy.Atom = use(S.Holes.emplace_back(var(Value.Atom->Type)));
  } else {
    Closure K = *Value.Known;
    S.Key.insert(S.Key.end(), {K.Code, K.type()});
    bool IsCall = K.Applied.size() == K.Code->Params.size();
    for (Operand &Part : K.Applied)
      Part = abstract(Part, S, IsCall);
    for (Operand &Part : K.Captured)
      Part = abstract(Part, S);
    Copy.Known = C.make<Closure>(std::move(K));
  }
  bool HoldsNothing = Value.Known && S.Key.size() == Position + 2;
  if (Identity && !HoldsNothing)
    S.Seen[Identity] = {Position, Copy};
  return Copy;
}

Shape Specializer::shapeOf(const Closure &K) {
  Shape S;
  S.Template = abstract({.Known = &K}, S).Known;
  return S;
}

/// Materialises Value if it is a known closure.
Term *Specializer::atom(Operand Value) {
  if (Value.Atom)
    return Value.Atom;
  Ty *Type = Value.Known->type();
  ClosureType &All = ClosureTypes[Type];
  Shape S = shapeOf(*Value.Known);
  auto [It, IsNew] = All.Ctors.try_emplace(S.Key, All.Shapes.size());
  if (IsNew) {
    All.Shapes.push_back(S);
    std::vector<Ty *> &Fields = Type->Constructors.emplace_back();
    for (const Var *Hole : S.Holes)
      Fields.push_back(Hole->Type);
    for (auto [Arity, Table] : All.Tables)
      Table->Entries.push_back(entry(Type, It->second, Arity));
  }
  return emit(construct(Type, It->second, S.Atoms)).Atom;
}

Dispatch *Specializer::tableFor(Ty *Type, size_t Arity) {
  ClosureType &All = ClosureTypes[Type];
  Dispatch *&Table = All.Tables[Arity];
  if (!Table) {
    Table = C.make<Dispatch>();
    for (unsigned Ctor = 0; Ctor != All.Shapes.size(); ++Ctor)
      Table->Entries.push_back(entry(Type, Ctor, Arity));
  }
  return Table;
}

/// The function that unpacks a materialised closure and applies it.
Function *Specializer::entry(Ty *Type, unsigned Ctor, size_t Arity) {
  const Shape &S = ClosureTypes[Type].Shapes[Ctor];
  std::vector<Var *> Params = {var(Type, "closure")};
  std::vector<Operand> Args;
  for (size_t I = 0; I != Arity; ++I)
    Args.push_back({use(Params.emplace_back(var(Type->result(I)->Args[0])))});
  return schedule(*S.Template->Code, Params, Type->result(Arity),
                  [=, this, Holes = S.Holes, Known = S.Template] {
                    for (auto [I, Hole] : llvm::enumerate(Holes))
                      Pending.emplace_back(Hole,
                                           field(use(Params[0]), Ctor, I));
                    return apply({.Known = Known}, Args);
                  });
}

Term *Specializer::cFunction(const Term &T) {
  Operand Callee = evaluate(*T.Args[0]);
  if (!Callee.Known || !shapeOf(*Callee.Known).Atoms.empty()) {
    C.error(T.Loc, "%c_function needs a function that captures no variable");
    return unit();
  }
  const Closure &K = *Callee.Known;
  std::vector<Var *> Params;
  std::vector<Operand> Args;
  for (const Var *Param : llvm::drop_begin(K.Code->Params, K.Applied.size()))
    Args.push_back({use(Params.emplace_back(var(Param->Type)))});
  Term *Address = term(Term::CFunction, T.Type);
  Address->Callee = schedule(*K.Code, Params, K.Code->Result,
                             [=, this] { return apply(Callee, Args); });
  return Address;
}

} // namespace

Program specialize(TypeTable &Types, const Program &Source) {
  return Specializer(Types).run(Source);
}

} // namespace stillpoint::ml::core
