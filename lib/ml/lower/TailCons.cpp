// Tail recursion modulo cons (Bour, Clement and Scherer, "Tail modulo cons").
// In
//
//   let rec map f = function [] -> [] | x :: r -> let y = f x in y :: map f r
//
// the cell can be made before the call, with a hole for its tail. A twin of the
// function takes that cell, fills the hole, and so calls itself in tail
// position. Work that the source does between the call and the constructor
// moves before the call, if no effect can tell the difference.
#include "lower/Core.h"

#include "llvm/ADT/STLExtras.h"

#include <optional>

namespace stillpoint::ml::core {
namespace {

bool commute(unsigned A, unsigned B) {
  return A == Pure || B == Pure || (!((A | B) & Writes) && !(A & B & Raises));
}

bool mentions(const Term *T, const Var *V) {
  return T->V == V ||
         llvm::any_of(T->Args, [&](Term *Arg) { return mentions(Arg, V); });
}

class TailCons : Builder {
public:
  TailCons(TypeTable &Types, Program &P) : Builder(Types), P(P) {}

  void run() {
    inferEffects();
    for (Function *F : std::vector(P.Functions))
      rewriteFunction(*F);
  }

private:
  /// What T may do, given what we know so far of the functions that it calls.
  unsigned effectsOf(const Term &T, Function *Caller = nullptr) {
    static constexpr uint8_t OfPrimitive[] = {
#define PRIMITIVE(Name, Spelling, Arity, Effects) Effects,
#include "lower/Primitives.def"
    };
    unsigned Found = Pure;
    if (T.Kind == Term::Prim)
      Found = OfPrimitive[static_cast<size_t>(T.Op)];
    else if (T.Kind == Term::Field && T.Args[0]->Type->isMutable(T.Index))
      Found = Reads;
    else if (T.Kind == Term::SetField || T.Kind == Term::CallClosure ||
             (T.Kind == Term::CallC &&
              !T.External->Symbol.starts_with("llvm.")))
      Found = Reads | Writes | Raises;
    else if (T.Kind == Term::Call)
      Found = Effects.lookup(T.Callee);
    if (T.Kind == Term::Call && Caller)
      Callers[T.Callee].push_back(Caller);
    for (const Term *Arg : T.Args)
      Found |= effectsOf(*Arg, Caller);
    return Found;
  }

  void inferEffects() {
    for (Function *F : P.Functions) {
      unsigned Own = effectsOf(*F->Body, F);
      Effects[F] = Own;
    }
    for (std::vector Changed = P.Functions; !Changed.empty();) {
      Function *F = Changed.back();
      Changed.pop_back();
      for (Function *Caller : Callers[F])
        if (Effects[F] & ~Effects[Caller]) {
          Effects[Caller] |= Effects[F];
          Changed.push_back(Caller);
        }
    }
  }

  void rewriteFunction(Function &F) {
    if (!F.Result->is(TypeDecl::Variant) || !F.Result->Decl->Recursive)
      return;
    Self = &F;
    Hole.reset();
    Twin = C.make<Function>(
        {C.save(F.Name + ".loop"), F.Loc, F.Params, nullptr, Types.Unit});
    Term *Direct = rewrite(F.Body, nullptr);
    if (!Hole)
      return;
    Var *Cell = Twin->Params.emplace_back(var(F.Result, "cell"));
    Twin->Body = rewrite(F.Body, Cell);
    F.Body = Direct;
    P.Functions.push_back(Twin);
  }

  /// A copy of T, which is in tail position. With a Cell, it puts its value
  /// there. The two copies share the rest of the function.
  Term *rewrite(Term *T, Var *Cell) {
    Loc = T->Loc;
    if (Term *Loop = T->Kind == Term::Let ? rewriteSite(*T, Cell) : nullptr)
      return Loop;
    if (T->Kind == Term::Let || T->Kind == Term::Switch ||
        T->Kind == Term::Join) {
      Term *Copy = copy(*T);
      for (Term *&Tail : llvm::drop_begin(Copy->Args, T->Kind != Term::Join))
        Tail = rewrite(Tail, Cell);
      Copy->Type = Cell ? Types.Unit : T->Type;
      return Copy;
    }
    if (!Cell || T->Kind == Term::Jump)
      return T;
    if (T->Kind == Term::Call && T->Callee == Self)
      return callTwin(*T, Cell);
    return with(T, [&](Term *Value) { return fill(Cell, Value); });
  }

  /// Matches `let r = Self ... in let ... in Construct (..., r, ...)`.
  Term *rewriteSite(const Term &T, Var *Cell) {
    const Term &Call = *T.Args[0];
    if (Call.Kind != Term::Call || Call.Callee != Self)
      return nullptr;
    SmallVector<const Term *> Between;
    const Term *Last = T.Args[1];
    for (; Last->Kind == Term::Let; Last = Last->Args[1]) {
      const Term *Step = Between.emplace_back(Last)->Args[0];
      if (mentions(Step, T.V) || !commute(effectsOf(*Step), Effects[Self]))
        return nullptr;
    }
    // Trees are shallow, and gain nothing that pays for the write barrier.
    auto IsLink = [&](const Term *Arg) { return Arg->Type == Self->Result; };
    if (Last->Kind != Term::Construct ||
        llvm::count_if(Last->Args, IsLink) != 1)
      return nullptr;
    unsigned Index = llvm::find_if(Last->Args, IsLink) - Last->Args.begin();
    if (Last->Args[Index]->V != T.V ||
        Hole.value_or(std::pair(Last->Ctor, Index)) !=
            std::pair(Last->Ctor, Index))
      return nullptr;
    Hole = {Last->Ctor, Index};

    Var *Next = var(Self->Result, "cell");
    Term *Make = copy(*Last);
    Make->Unfinished = true;
    Make->Args[Index] = prim(Primitive::Zero, Self->Result, {});
    Term *Rest = callTwin(Call, Next);
    Rest = Cell ? let(nullptr, fill(Cell, use(Next)), Rest)
                : let(nullptr, Rest, use(Next));
    Rest = let(Next, Make, Rest);
    for (const Term *Step : llvm::reverse(Between))
      Rest = let(Step->V, Step->Args[0], Rest);
    return Rest;
  }

  Term *fill(Var *Cell, Term *Value) {
    return setField(use(Cell), Hole->first, Hole->second, Value);
  }

  Term *callTwin(const Term &Call, Var *Cell) {
    Term *T = call(Twin, Call.Args);
    T->Args.push_back(use(Cell));
    return T;
  }

  Program &P;
  llvm::DenseMap<Function *, unsigned> Effects;
  llvm::DenseMap<Function *, std::vector<Function *>> Callers;
  Function *Self = nullptr, *Twin = nullptr;
  /// The constructor and field that the twin fills.
  std::optional<std::pair<unsigned, unsigned>> Hole;
};

} // namespace

void rewriteTailCons(TypeTable &Types, Program &P) { TailCons(Types, P).run(); }

} // namespace stillpoint::ml::core
