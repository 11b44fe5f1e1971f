// A function that only takes a tuple apart is given the parts instead. A caller
// that has just built the tuple then needs no object, however large it is.
#include "lower/Core.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

namespace stillpoint::ml::core {
namespace {

/// More would not travel in registers.
constexpr size_t MaxUnpackedFields = 8;

class Unpacker : Builder {
public:
  using Builder::Builder;

  void run(Program &P) {
    std::vector<Function *> All = P.Functions;
    llvm::append_range(All, P.Initializers);
    All.push_back(P.Main);
    for (const Function *F : All)
      survey(*F->Body);
    for (Term *Call : Calls)
      passParts(*Call);
    for (Function *F : P.Functions)
      if (Called.contains(F))
        takeParts(*F);
  }

private:
  void survey(Term &T) {
    if (T.Kind == Term::Use)
      UsedWhole.insert(T.V);
    if (T.Kind == Term::Call) {
      Calls.push_back(&T);
      Called.insert(T.Callee);
    }
    if (T.Kind == Term::Field)
      Reads[T.Args[0]->V].push_back(&T);
    else
      for (Term *Arg : T.Args)
        survey(*Arg);
  }

  bool isUnpacked(const Var *Param) const {
    return Param->Type->is(TypeDecl::Tuple) && !UsedWhole.contains(Param) &&
           Param->Type->Args.size() <= MaxUnpackedFields;
  }

  void passParts(Term &Call) {
    Loc = Call.Loc;
    SmallVector<Term *, 2> Args;
    for (auto [Param, Arg] : llvm::zip(Call.Callee->Params, Call.Args))
      if (isUnpacked(Param))
        for (size_t I = 0; I != Param->Type->Args.size(); ++I)
          Args.push_back(field(Arg, 0, I));
      else
        Args.push_back(Arg);
    Call.Args = Args;
  }

  void takeParts(Function &F) {
    for (Var *Param : std::exchange(F.Params, {})) {
      if (!isUnpacked(Param)) {
        F.Params.push_back(Param);
        continue;
      }
      size_t First = F.Params.size();
      for (Ty *Part : Param->Type->Args)
        F.Params.push_back(var(Part));
      for (Term *Read : Reads[Param])
        *Read = *use(F.Params[First + Read->Index]);
    }
  }

  std::vector<Term *> Calls;
  /// The others are reached through tables, or from C.
  llvm::DenseSet<const Function *> Called;
  llvm::DenseSet<const Var *> UsedWhole;
  llvm::DenseMap<const Var *, SmallVector<Term *, 2>> Reads;
};

} // namespace

void unpackTuples(TypeTable &Types, Program &P) { Unpacker(Types).run(P); }

} // namespace stillpoint::ml::core
