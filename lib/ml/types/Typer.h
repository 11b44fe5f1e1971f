// Resolves names and infers types, loading library modules as they are named.
#ifndef STILLPOINT_LIB_ML_TYPES_TYPER_H
#define STILLPOINT_LIB_ML_TYPES_TYPER_H

#include "types/Types.h"

#include "llvm/ADT/StringMap.h"

#include <variant>

namespace stillpoint::ml {

/// The text of stdlib/Name, or nothing.
StringRef libraryFile(StringRef Name);

struct Module;

/// The alternative also says which name space the name is in. A record label
/// stands for the record's type.
struct Label {
  const TypeDecl *Record;
};
using Meaning = std::variant<Value *, const Constructor *, Label,
                             const TypeDecl *, const Module *>;

/// Names in scope, or those that a module exports. Later ones shadow.
struct Module {
  void bind(StringRef Name, Meaning M) {
    Bindings.emplace_back(Name, M);
    Meanings[{M.index(), Name}].push_back(M);
  }
  /// Forgets all but the first Size bindings.
  void truncate(size_t Size) {
    for (; Bindings.size() > Size; Bindings.pop_back())
      Meanings[{Bindings.back().second.index(), Bindings.back().first}]
          .pop_back();
  }
  template <typename T> ArrayRef<Meaning> find(StringRef Name) const {
    auto It = Meanings.find({Meaning(T{}).index(), Name});
    return It == Meanings.end() ? ArrayRef<Meaning>() : It->second;
  }

  std::vector<std::pair<StringRef, Meaning>> Bindings;
  llvm::DenseMap<std::pair<size_t, StringRef>, SmallVector<Meaning, 1>>
      Meanings{};
  bool InLibrary = false;
};

class Typer {
public:
  explicit Typer(Context &C) : C(C), Builtin(C), U(C) {}

  /// Parses and checks a program that has been added to the context.
  void checkProgram(StringRef ModuleName, StringRef Text);
  /// A value of a library module that later stages call.
  Value *libraryValue(StringRef ModuleName, StringRef Name);

  Context &C;
  const Builtins Builtin;
  /// All top-level definitions, in the order in which they run.
  std::vector<const syntax::Definition *> Definitions;

private:
  using Expr = syntax::Expr;
  using Pattern = syntax::Pattern;

  // TypeStructures.cpp
  void checkFile(StringRef ModuleName, StringRef Text, Module &Exports);
  const Module *loadLibrary(StringRef Name);
  const Module *findModule(const Path &P, ArrayRef<StringRef> Names);
  const Module *moduleNamed(const Path &P);
  const Module *moduleOf(const syntax::Item &I);
  void open(const Module &M);
  void checkItem(syntax::Item &I, Module &Exports);
  void declareTypes(const syntax::Item &I);
  void findWeakParameters();
  void resolveManifest(TypeDecl &Decl);
  Constructor *addConstructor(TypeDecl &Decl, const syntax::ConstructorSpec &S);
  Constructor *declareException(const syntax::ConstructorSpec &S);
  void bindMembers(const TypeDecl &Decl);
  Type *resolve(const syntax::TypeExpr &T);

  /// Everything that P may mean, the innermost last.
  template <typename T> ArrayRef<Meaning> candidates(const Path &P) {
    const Module *M =
        P.Modules.empty() ? &Here.Scope : findModule(P, P.Modules);
    return M ? M->find<T>(P.Name) : ArrayRef<Meaning>();
  }
  template <typename T> T lookup(const Path &P, StringRef What) {
    ArrayRef<Meaning> Found = candidates<T>(P);
    if (!Found.empty())
      return std::get<T>(Found.back());
    unbound(P, What);
    return {};
  }
  void unbound(const Path &P, StringRef What);

  // TypeDefinitions.cpp
  void checkDefinitions(std::vector<syntax::Definition *> &Group);
  void approximate(const Expr &E, Type *T);
  std::vector<syntax::Definition *> separate(syntax::Definition &D);
  void generalize(syntax::Definition &D);

  // TypeExpressions.cpp
  void check(Expr &E, Type *Expected);
  Type *infer(Expr &E);
  void declareLocalException(Expr &E);
  void checkFunction(Expr &E, Type *Expected);
  void checkApply(Expr &E, Type *Expected);
  void checkRecord(Expr &E, Type *Expected);
  void checkField(Expr &E, Type *Expected);
  void checkCases(ArrayRef<syntax::Case> Cases, Type *Subject, Type *Expected);
  void check(Pattern &P, Type *Expected);
  void checkBind(Pattern &P, Type *Expected);
  Type *aliasType(const Pattern &P);
  void checkAlternatives(Pattern &P, Type *Expected);
  template <typename Node> void checkTuple(Node &N, Type *Expected);
  template <typename Node> void checkConstruct(Node &N, Type *Expected);
  template <typename Node>
  std::vector<Type *> arrangeFields(Node &N, Type *Expected);
  const Constructor *findRecord(ArrayRef<Path> Labels, bool Complete, Type *T);
  std::vector<Type *> fieldTypes(const Constructor &Ctor, SMLoc Loc, Type *T);
  void bindPatternVariables();
  void expectType(SMLoc Loc, Type *Found, Type *Expected);
  Type *make(const TypeDecl *Decl, SmallVector<Type *, 2> Args = {}) {
    return C.make<Type>({Decl, std::move(Args)});
  }
  Type *typeOf(const Literal &Const);

  /// The variables of the patterns being checked.
  struct PatternVariables {
    std::vector<Value *> Bound;
    llvm::DenseMap<StringRef, Value *> ByName{};
    /// Those of an or-pattern's first alternative, which the others share.
    llvm::DenseMap<StringRef, Value *> Shared{};
  };

  /// What is put aside while a library module loads.
  struct FileState {
    Module Scope;
    std::string Prefix; ///< "Program.Inner."
    llvm::StringMap<Type *> TypeVariables;
    bool InDeclaration = false;
    /// The `type` item being declared, and the abbreviations left to expand.
    llvm::DenseMap<const TypeDecl *, const syntax::TypeSpec *> Declaring{};
    std::vector<const TypeDecl *> Expanding;
    PatternVariables Variables;
  } Here;

  Unifier U;
  /// A value may now be a cycle that Lowering::convert would copy for ever.
  bool HasPolymorphicCycle = false;
  llvm::StringMap<Module *> Library;
};

} // namespace stillpoint::ml

#endif
