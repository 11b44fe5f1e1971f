// Types as the typer sees them, what names stand for, and unification.
#ifndef STILLPOINT_LIB_ML_TYPES_TYPES_H
#define STILLPOINT_LIB_ML_TYPES_TYPES_H

#include "syntax/Syntax.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"

namespace stillpoint::ml {

struct TypeDecl;

/// `Args Decl`, or a variable if there is no Decl. Abbreviations are expanded.
struct Type {
  static constexpr unsigned Generic = ~0U;

  const TypeDecl *Decl = nullptr;
  SmallVector<Type *, 2> Args;
  Type *Link = nullptr; ///< What a variable has been unified with.
  unsigned Level = 0;   ///< How many `let`s surround a variable's birthplace.
  bool Weak = false;    ///< A declaration's parameter that is not covariant.

  Type *resolved();
  /// The arguments of the library's `format4`, if this is what that stands for.
  SmallVector<Type *, 4> formatArguments();
};

struct Field {
  StringRef Label; ///< Empty in a variant.
  bool Mutable = false;
  Type *Ty = nullptr;
};

struct Constructor {
  StringRef Name;
  const TypeDecl *Owner = nullptr;
  unsigned Index = 0;
  std::vector<Field> Fields; ///< In terms of the owner's parameters.
  /// Each run of `let exception` makes a different exception: this number is
  /// then its hidden last field.
  Value *Stamp = nullptr;

  bool hasMutableField() const {
    return llvm::any_of(Fields, [](const Field &F) { return F.Mutable; });
  }
};

struct TypeDecl {
  enum DeclKind : uint8_t {
    Int,
    Char,
    Float,
    String, ///< And bytes.
    Array,
    Arrow,
    Tuple,
    Record,
    Variant,
    Exception,
    Abstract
  };
  DeclKind Kind = Abstract;
  StringRef Name;
  SMLoc Loc;
  std::vector<Type *> Params;
  Type *Manifest = nullptr;                ///< What an abbreviation stands for.
  std::vector<Constructor *> Constructors; ///< A record has one.
  bool Inline = false;                     ///< The record in `C of { ... }`.
  StringRef Prefix; ///< The modules that hold it, as "A.B.".
  /// The library's `_view`: a container is compared and hashed by its result.
  const Value *View = nullptr;
  bool Lazy = false; ///< The library's `lazy_t`.
  /// Every cycle of declarations goes through one that has this set.
  bool Recursive = false;
};

struct Value {
  StringRef Name;
  Type *Ty = nullptr;
  const syntax::Definition *Definition = nullptr; ///< If a `let` binds it.
  const syntax::Item *External = nullptr;
  unsigned Index = 0; ///< Among the variables of the definition.
};

/// The declarations that the language itself relies on.
struct Builtins {
  explicit Builtins(Context &C);

  TypeDecl *Int, *Char, *Float, *String, *Bytes, *Array, *Arrow, *Tuple, *Unit,
      *Bool, *List, *Option, *Exn;
  const Constructor *MatchFailure, *AssertFailure, *DivisionByZero,
      *InvalidArgument;
};

using Substitution = llvm::SmallDenseMap<Type *, Type *>;

/// Hindley-Milner's operations on types, with generalisation by levels (Remy,
/// "Extension of ML type system with a sorted equational theory on types").
/// Each refuses a type of more than MaxTypeSize nodes, at Place.
class Unifier {
public:
  explicit Unifier(Context &C) : C(C) {}

  Type *fresh() { return C.make<Type>({.Level = Level}); }
  bool unify(Type *A, Type *B);
  /// Replaces generic variables, by fresh ones where S has nothing yet.
  Type *instantiate(Type *T, Substitution &S);
  /// Ends the scope of T's variables that are deeper than Level: they become
  /// generic and join Generics, or, without Generics, they move to Level.
  void close(Type *T, std::vector<Type *> *Generics);
  /// Visits the variables that are not in a covariant place in T.
  void eachWeakVariable(Type *T, llvm::function_ref<void(Type *)> Visit,
                        bool IsWeak = false);
  /// Prints variables by their position in Names, which it extends.
  std::string print(Type *T, std::vector<Type *> &Names, int Precedence = 0);

  unsigned Level = 0;
  SMLoc Place;

private:
  class Step;
  bool bind(Type *Variable, Type *T);

  Context &C;
  unsigned Depth = 0, Steps = 0;
};

} // namespace stillpoint::ml

#endif
