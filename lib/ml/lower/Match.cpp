// Patterns to decision trees, after Maranget, "Compiling pattern matching to
// good decision trees". A row is what is left to test before a case applies.
// The first row's first test splits all the rows, so no path tests a value
// twice.
#include "lower/Lower.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/STLExtras.h"

#include <bit>

namespace stillpoint::ml::core {
namespace {

using syntax::Case;
using syntax::Pattern;
using Bindings = SmallVector<std::pair<const Value *, Term *>, 2>;

/// A tree can be exponential in its patterns. Past this many copies of rows, we
/// test some values again rather than copy more.
constexpr size_t MaxCopiedRows = 2000;

struct Row {
  /// The next test is the last.
  SmallVector<std::pair<Term *, const Pattern *>, 2> Tests;
  Bindings Bound;
  Bindings Stamps; ///< Tested last, just before a guard.
  unsigned Arm = 0;

  void add(Term *Subject, const Pattern *P) {
    for (; P->Kind == Pattern::Bind; P = P->Args[0])
      Bound.emplace_back(P->Bound, Subject);
    if (P->Kind == Pattern::Stamp)
      Stamps.emplace_back(P->Bound, Subject);
    else if (P->Kind != Pattern::Any)
      Tests.emplace_back(Subject, P);
  }
};

/// A row without its test of the value being split on. Null matches anything.
using Split = std::pair<const Pattern *, Row>;

class Matcher {
public:
  Matcher(Lowering &L, ArrayRef<Case> Cases, Ty *Type)
      : L(L), Cases(Cases), Type(Type), Leaves(Cases.size()) {}

  Term *run(Term *Subject, Lowering::CaseBody Body, Term *Otherwise) {
    std::vector<Row> Rows(Cases.size());
    for (auto [I, R] : llvm::enumerate(Rows)) {
      R.Arm = I;
      R.add(Subject, Cases[I].Lhs);
    }
    Var *Fail = L.var(Type);
    Term *Tree = compile(Rows, Fail);
    for (auto [Arm, Uses] : llvm::zip(Cases, Leaves))
      if (!Uses.empty())
        Tree = attach(Tree, Uses, [&] { return Body(Arm); });
    return Failed.contains(Fail) ? L.join(Fail, {}, Tree, Otherwise) : Tree;
  }

private:
  using Leaf = std::pair<Term *, Bindings>;

  /// Puts a case's body at its only leaf, or makes all its leaves jump to it.
  Term *attach(Term *Tree, ArrayRef<Leaf> Uses,
               llvm::function_ref<Term *()> Body) {
    if (Uses.size() == 1) {
      bind(Uses[0].second);
      *Uses[0].first = *Body();
      return Tree;
    }
    Var *Label = L.var(Type);
    SmallVector<Var *> Params;
    for (const auto &[Hole, Bound] : Uses) {
      bind(Bound);
      *Hole = *L.jump(Label);
      for (const Value *V : llvm::make_first_range(Uses[0].second))
        Hole->Args.push_back(L.Variables[V]);
    }
    for (const Value *V : llvm::make_first_range(Uses[0].second))
      L.Variables[V] =
          L.use(Params.emplace_back(L.var(L.Variables[V]->Type, V->Name)));
    return L.join(Label, Params, Tree, Body());
  }

  void bind(const Bindings &Bound) {
    for (auto [V, Subject] : Bound)
      L.Variables[V] = L.convert(Subject, L.typeOf(V->Ty));
  }

  Term *compile(ArrayRef<Row> Rows, Var *Fail) {
    if (Rows.empty() || L.C.failed()) {
      Failed.insert(Fail);
      return L.jump(Fail);
    }
    const Row &First = Rows.front();
    if (First.Tests.empty()) {
      Term *Hole = L.term(Term::Jump, Type);
      Leaves[First.Arm].emplace_back(Hole, First.Bound);
      bind(First.Bound);
      Term *T = Hole;
      // A guard is asked once, however many sides of an or-pattern match.
      if (const syntax::Expr *When = Cases[First.Arm].Guard) {
        Term *Guard = L.lower(*When);
        auto IsSameCase = [&](const Row &R) { return R.Arm == First.Arm; };
        T = L.ifThen(Guard, T, compile(Rows.drop_while(IsSameCase), Fail));
      }
      if (First.Stamps.empty())
        return T;
      Term *Same = L.boolean(true);
      for (auto [Stamp, Found] : First.Stamps)
        Same = L.ifThen(
            L.relate(Lowering::Equal, Found, L.variable(*Stamp, Found->Type)),
            Same, L.boolean(false));
      return L.ifThen(Same, T, compile(Rows.drop_front(), Fail));
    }
    Term *Subject = First.Tests.back().first;
    std::vector<Split> Splits;
    for (auto [I, R] : llvm::enumerate(Rows)) {
      if (Copied > MaxCopiedRows && !testOf(R, Subject) &&
          R.Arm != Rows[I - 1].Arm) {
        Var *Next = L.var(Type);
        Term *Tree = branch(Subject, Splits, Next);
        return L.join(Next, {}, Tree, compile(Rows.drop_front(I), Fail));
      }
      split(R, Subject, Splits);
    }
    return branch(Subject, Splits, Fail);
  }

  static auto testOf(const Row &R, Term *Subject) -> decltype(R.Tests.data()) {
    for (const auto &Test : llvm::reverse(R.Tests))
      if (Test.first == Subject)
        return &Test;
    return nullptr;
  }

  void split(Row R, Term *Subject, std::vector<Split> &Splits) {
    const auto *Test = testOf(R, Subject);
    const Pattern *P = Test ? Test->second : nullptr;
    if (Test)
      R.Tests.erase(Test);
    if (!P || P->Kind != Pattern::Or) {
      Splits.emplace_back(P, std::move(R));
      return;
    }
    for (const Pattern *Alternative : P->Args) {
      Row Copy = R;
      Copy.add(Subject, Alternative);
      split(std::move(Copy), Subject, Splits);
    }
  }

  /// The number that stands for each value that P tests for.
  std::pair<int64_t, int64_t> keysOf(const Pattern &P) {
    int64_t Key = P.Ctor ? P.Ctor->Index : P.Const.Integer;
    if (P.Kind == Pattern::Array)
      Key = static_cast<int64_t>(P.Args.size());
    else if (P.Const.Kind == Literal::Float)
      Key = std::bit_cast<int64_t>(P.Const.Real + 0.0);
    else if (P.Const.Kind == Literal::String)
      Key = Strings.try_emplace(P.Const.Text, Strings.size()).first->second;
    return {Key, P.Kind == Pattern::Range ? P.Last : Key};
  }

  Term *branch(Term *Subject, ArrayRef<Split> Splits, Var *Fail) {
    std::map<int64_t, std::vector<unsigned>> ByKey;
    std::vector<unsigned> Wildcards;
    for (auto [I, S] : llvm::enumerate(Splits)) {
      if (!S.first) {
        Wildcards.push_back(I);
        for (auto &[Key, Members] : ByKey)
          Members.push_back(I);
        continue;
      }
      auto [Low, High] = keysOf(*S.first);
      for (int64_t N = 0; N <= High - Low; ++N)
        ByKey.try_emplace(Low + N, Wildcards).first->second.push_back(I);
    }
    if (ByKey.empty())
      return descend(Subject, nullptr, Splits, Wildcards, Fail);
    size_t Possible = L.Types.constructors(Subject->Type).size();
    bool Complete = ByKey.size() == Possible;

    Term *T = L.term(Term::Switch, Type, Subject);
    std::map<std::vector<unsigned>, unsigned> Arms; // A range's keys share one.
    std::vector<const Pattern *> Samples;
    for (const auto &[Key, Members] : ByKey) {
      auto [It, IsNew] = Arms.try_emplace(Members, T->Args.size());
      T->Keys.emplace_back(Key, It->second);
      if (!IsNew)
        continue;
      Samples.push_back(Splits[*llvm::find_if(Members, [&](unsigned I) {
                          return Splits[I].first;
                        })].first);
      Copied += Possible == 1 ? 0 : Wildcards.size();
      T->Args.push_back(
          descend(Subject, Samples.back(), Splits, Members, Fail));
    }
    if (Complete && Possible == 1)
      return T->Args[1];
    if (Complete)
      T->Keys.pop_back();
    else
      T->Args.push_back(descend(Subject, nullptr, Splits, Wildcards, Fail));

    if (Subject->Type->is(TypeDecl::Array))
      T->Args[0] = L.prim(Primitive::Length, L.Types.Int, Subject);
    if (Subject->Type != L.Types.String && Subject->Type != L.Types.Float)
      return T;
    Term *Chain = T->Args.pop_back_val();
    for (const Pattern *P : llvm::reverse(Samples))
      Chain = L.ifThen(L.relate(Lowering::Equal, Subject, L.literal(P->Const)),
                       T->Args.pop_back_val(), Chain);
    return Chain;
  }

  /// Goes on with the rows that remain when Subject has the shape of Sample.
  Term *descend(Term *Subject, const Pattern *Sample, ArrayRef<Split> Splits,
                ArrayRef<unsigned> Members, Var *Fail) {
    llvm::SmallMapVector<unsigned, std::pair<Term *, Term *>, 4> Parts;
    auto Part = [&](unsigned I) {
      auto &[Name, Load] = Parts[I];
      if (Name)
        return Name;
      if (Sample->Kind == Pattern::Array)
        Load = L.prim(Primitive::Get, Subject->Type->Args[0],
                      {Subject, L.integer(I)});
      else if (Sample->Kind == Pattern::Lazy)
        Load = L.library("Lazy", "force", Subject, Subject->Type->Args[0]);
      else
        Load = L.field(Subject, Sample->Ctor ? Sample->Ctor->Index : 0, I);
      return Name = L.use(L.var(Load->Type));
    };
    std::vector<Row> Rows;
    for (unsigned Member : Members) {
      Row &R = Rows.emplace_back(Splits[Member].second);
      if (const Pattern *P = Splits[Member].first)
        for (size_t I = P->Args.size(); I-- != 0;)
          if (P->Args[I]->Kind != Pattern::Any || P->Kind == Pattern::Lazy)
            R.add(Part(I), P->Args[I]);
    }
    Term *T = compile(Rows, Fail);
    for (auto [Name, Load] : llvm::make_second_range(Parts))
      T = L.let(Name->V, Load, T);
    return T;
  }

  Lowering &L;
  ArrayRef<Case> Cases;
  Ty *Type;
  std::vector<std::vector<Leaf>> Leaves; ///< For each case.
  llvm::DenseSet<Var *> Failed;
  llvm::DenseMap<StringRef, int64_t> Strings;
  size_t Copied = 0;
};

} // namespace

Term *Lowering::match(Term *Subject, ArrayRef<Case> Cases, CaseBody Body,
                      Term *Otherwise) {
  return with(Subject, [&](Term *Atom) {
    return Matcher(*this, Cases, Otherwise->Type).run(Atom, Body, Otherwise);
  });
}

} // namespace stillpoint::ml::core
