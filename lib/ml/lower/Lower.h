// Typed syntax to Core. Each polymorphic definition is copied for each type at
// which the program uses it; a value that nothing uses is left out.
//
// Operands in Core are evaluated from last to first, as ocamlopt's are.
#ifndef STILLPOINT_LIB_ML_LOWER_LOWER_H
#define STILLPOINT_LIB_ML_LOWER_LOWER_H

#include "lower/Core.h"
#include "types/Typer.h"

#include <functional>

namespace stillpoint::ml::core {

class Lowering : public Builder {
public:
  Lowering(Typer &Front, TypeTable &Types) : Builder(Types), Front(Front) {}
  Program run();

  Term *lower(const syntax::Expr &E);
  Term *variable(const Value &V, Ty *Type);
  Ty *typeOf(Type *T) { return Types.substitute(T, TypeArguments); }
  Term *raise(Term *Exception, Ty *Type) {
    return prim(Primitive::Raise, Type, Exception);
  }

  /// Match.cpp. Body gives the term for a case once its variables are bound.
  using CaseBody = llvm::function_ref<Term *(const syntax::Case &)>;
  Term *match(Term *Subject, ArrayRef<syntax::Case> Cases, CaseBody Body,
              Term *Otherwise);

  /// Structural.cpp. Compare is total and gives -1, 0 or 1; PartialCompare may
  /// also give 2, for NaN.
  enum Relation : uint8_t { Equal, Compare, PartialCompare };
  Term *relate(Relation R, Term *A, Term *B);
  /// Subject, as a value of another type that the typer has shown it to have.
  Term *convert(Term *Subject, Ty *To);

  /// Externals.cpp. Calls a function of the library.
  Term *library(StringRef Module, StringRef Name, ArrayRef<Term *> Args,
                Ty *Result);

  /// What each variable of the source stands for in the copy being made.
  llvm::DenseMap<const Value *, Term *> Variables;

private:
  using Definition = syntax::Definition;
  using Expr = syntax::Expr;
  /// The variables of each copy of a definition, by its type arguments.
  struct Copies {
    std::map<std::vector<Ty *>, std::vector<Var *>> Known;
    std::vector<std::vector<Ty *>> InOrder;
    const std::vector<Var *> *Current = nullptr;
  };

  // Lower.cpp
  Term *view(Term *Container);
  const std::vector<Var *> &instance(const Definition &D,
                                     const TypeTable::Bindings &Found);
  void ensureInstance(const Definition &D);
  Term *define(const Definition &D, const std::vector<Ty *> &Arguments,
               Term *Body);
  std::vector<Var *> variablesOf(const Definition &D);
  void defineGlobal(const Definition &D, const std::vector<Ty *> *Arguments);
  Term *defineParts(const Definition &D, ArrayRef<Var *> Vars, Term *Body);
  Term *defineCyclic(const Definition &D, llvm::function_ref<Term *()> Body);
  Term *defineFunctions(const Definition &D, ArrayRef<Var *> Vars, Term *Body);
  Term *lowerLet(ArrayRef<Definition *> Rest, const Expr &Body);
  Term *bindPattern(syntax::Pattern &P, Term *Subject, Ty *Type,
                    llvm::function_ref<Term *()> Body);
  Function *newFunction(Var *Self, size_t Arity, Group *Siblings = nullptr);
  Term *closure(Function *F);
  void lowerFunction(Function &F, const Expr &E);
  Term *lowerApply(const Expr &Callee, ArrayRef<Expr *> Args);
  Term *lowerFor(const Expr &E);
  Term *lowerMatch(const Expr &E, Ty *Type);
  Term *lowerRecord(const Expr &E, Ty *Type);
  SmallVector<Term *> lowerAll(ArrayRef<Expr *> Exprs);
  Term *failure(const Constructor *Exception, SMLoc Where);

  // Externals.cpp
  Term *external(const Value &V, Ty *Type, ArrayRef<Term *> Args);
  Term *expand(const syntax::Item &I, Ty *Result, ArrayRef<Term *> Args);
  Term *expandComparison(StringRef Name, Term *A, Term *B);
  Term *expandChecked(StringRef Name, Ty *Result, ArrayRef<Term *> Args);
  Term *basic(const syntax::Item &I, Ty *Result, ArrayRef<Term *> Args);
  Term *describe(StringRef Name, Term *Subject, Ty *Result);
  Term *describeAll(ArrayRef<Term *> Values, Ty *Result);

  // Structural.cpp
  Term *derived(unsigned Operation, Ty *Subject, ArrayRef<Ty *> Signature,
                std::function<Term *(ArrayRef<Term *>)> Body);
  Term *relation(Relation R, Ty *T);
  Term *relateParts(Relation R, Term *A, Term *B);
  Term *eachConstructor(Term *Subject,
                        llvm::function_ref<Term *(unsigned)> Arm);
  SmallVector<Term *> fieldsOf(Term *Object, unsigned Ctor);
  Term *converter(Ty *From, Ty *To);
  Term *convertParts(Term *Subject, Ty *To);
  Term *hash(Term *Subject);
  Term *hashWalker(Ty *T);
  Term *hashLevel(Term *State, Term *Depth, Term *Subject);
  std::vector<int64_t> tagsOf(Ty *T);
  bool isScalar(Ty *T);

  Typer &Front;
  Program Result;
  TypeTable::Bindings TypeArguments;
  std::map<const Definition *, Copies> Instances;
  llvm::DenseMap<const Value *, Var *> Globals;
  std::map<std::pair<unsigned, Ty *>, Var *> Derived;
  std::deque<std::function<void()>> Work;
  std::vector<std::pair<unsigned, Function *>> Initializers;
  Function *Enclosing = nullptr;
};

} // namespace stillpoint::ml::core

#endif
