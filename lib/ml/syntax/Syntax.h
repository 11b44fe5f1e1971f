// Syntax trees. The parser builds them, and the typer fills in the members
// marked "typed".
#ifndef STILLPOINT_LIB_ML_SYNTAX_SYNTAX_H
#define STILLPOINT_LIB_ML_SYNTAX_SYNTAX_H

#include "syntax/Context.h"

namespace stillpoint::ml {

struct Constructor;
struct Type;
struct Value;

struct Literal {
  enum LiteralKind : uint8_t { Int, Char, Float, String };
  LiteralKind Kind = Int;
  int64_t Integer = 0;
  double Real = 0;
  StringRef Text;
};

/// A.B.name
struct Path {
  SMLoc Loc;
  StringRef Name;
  std::vector<StringRef> Modules;
  bool InLibrary = false; ///< The program cannot shadow the first module.
};

namespace syntax {

struct TypeExpr {
  enum TypeKind : uint8_t { Any, Variable, Named, Arrow, Tuple };
  TypeKind Kind = Any;
  Path Name;
  std::vector<TypeExpr *> Args;
};

struct Pattern {
  enum PatternKind : uint8_t {
    Any,
    Bind, ///< `Args[0] as Name`. A variable is `_ as Name`.
    Constant,
    Range, ///< The characters from Constant to Last.
    Tuple,
    Construct, ///< Typed: one argument for each field of Ctor.
    Record,    ///< Typed: turns into Construct.
    Array,
    Lazy,
    Or,
    Annotated,
    Open,      ///< Name.(Args[0])
    Exception, ///< Out of place.
    Raised,    ///< An Exception that is a case of a match, or one side of it.
    Stamp      ///< Typed: equal to Bound. See Constructor::Stamp.
  };
  PatternKind Kind = Any;
  SMLoc Loc;
  std::vector<Pattern *> Args;
  Path Name;
  Literal Const;
  int64_t Last = 0;
  std::vector<Path> Labels;
  TypeExpr *Annotation = nullptr;

  Type *Ty = nullptr;                ///< Typed.
  Value *Bound = nullptr;            ///< Typed.
  const Constructor *Ctor = nullptr; ///< Typed.

  bool isVariable() const { return Kind == Bind && Args[0]->Kind == Any; }
  /// Typed: matching it cannot fail, and reads nothing mutable.
  bool isInert() const;
};

struct ConstructorSpec;
struct Expr;

struct Case {
  Pattern *Lhs = nullptr;
  Expr *Guard = nullptr;
  Expr *Body = nullptr;

  ArrayRef<Pattern *> alternatives() const {
    return Lhs->Kind == Pattern::Or ? ArrayRef(Lhs->Args) : ArrayRef(Lhs);
  }
};

/// One binding of a `let`, or all those of a `let rec`.
struct Definition {
  bool Recursive = false;
  std::vector<Case> Bindings;
  /// Typed: it has no effect, so it may be copied or left out.
  bool OfValues = false;
  std::vector<Value *> Variables; ///< Typed: all that it binds.
  std::vector<Type *> Generics; ///< Typed: the variables it is polymorphic in.
  /// Typed, at top level only: its place among all definitions, from 1, and the
  /// modules that hold it, as "A.B.".
  unsigned Order = 0;
  StringRef Prefix;

  /// Typed: each list of type arguments gets variables of its own.
  bool hasInstances() const { return OfValues || !Generics.empty(); }
};

struct Expr {
  enum ExprKind : uint8_t {
    Constant,
    Variable,
    Let,       ///< Definitions in Args[0].
    Open,      ///< Name in Args[0].
    Exception, ///< Spec in Args[0]. Typed: turns into Let.
    Function,  ///< fun Params -> Args[0]
    Apply,
    If,
    Sequence,
    While,
    For,   ///< for Params[0] = Args[0] to Args[1] do Args[2], by Const.
    Match, ///< Args[0] with Cases, whose patterns may be Raised.
    Try,   ///< Args[0] with Cases.
    Assert,
    Annotated,
    Tuple,
    Construct, ///< Typed: one argument for each field of Ctor.
    List,
    Array,
    Record,  ///< Typed: an argument for each field; null ones come from Base.
    Field,   ///< Args[0].Name
    SetField ///< Args[0].Name <- Args[1]
  };
  ExprKind Kind = Constant;
  SMLoc Loc;
  std::vector<Expr *> Args;
  Path Name;
  Literal Const;
  std::vector<Pattern *> Params;
  std::vector<Case> Cases;
  std::vector<Definition *> Definitions;
  std::vector<Path> Labels;
  Expr *Base = nullptr;
  const ConstructorSpec *Spec = nullptr;
  TypeExpr *Annotation = nullptr;
  bool NoInline = false; ///< Bound by `let[@inline never]`.

  Type *Ty = nullptr;                ///< Typed.
  Value *Target = nullptr;           ///< Typed.
  const Constructor *Ctor = nullptr; ///< Typed.
  unsigned FieldIndex = 0;           ///< Typed.
};

struct FieldSpec {
  Path Name;
  bool Mutable = false;
  TypeExpr *Ty = nullptr;
};

struct ConstructorSpec {
  Path Name;
  std::vector<FieldSpec> Fields;
  bool IsRecord = false;
};

struct TypeSpec {
  Path Name;
  std::vector<StringRef> Params;
  TypeExpr *Manifest = nullptr;
  std::vector<ConstructorSpec> Constructors; ///< A record has one.
  bool IsRecord = false;
};

struct Item {
  enum ItemKind : uint8_t {
    Let,
    Types,
    Exception,      ///< Of Spec.
    ExceptionAlias, ///< Spec.Name = Other
    External,
    Module, ///< Name = the module below.
    Open,
    Include
  };
  ItemKind Kind = Let;
  Path Name;
  std::vector<Definition *> Definitions;
  std::vector<TypeSpec> TypeSpecs;
  bool Recursive = true;
  ConstructorSpec Spec;
  TypeExpr *Annotation = nullptr;
  StringRef Symbol;
  bool NoAlloc = false;
  /// A module is Other if that has a name, and else `struct Items end`.
  Path Other;
  std::vector<Item *> Items;
};

/// Makes the trees that other syntax stands for.
struct Builder {
  Context &C;
  SMLoc Loc;

  Expr *expr(Expr::ExprKind Kind, std::vector<Expr *> Args = {}) const {
    return C.make<Expr>({.Kind = Kind, .Loc = Loc, .Args = std::move(Args)});
  }
  Expr *named(Expr::ExprKind Kind, Path Name,
              std::vector<Expr *> Args = {}) const {
    Expr *E = expr(Kind, std::move(Args));
    E->Name = std::move(Name);
    return E;
  }
  Expr *constant(Literal Const) const {
    Expr *E = expr(Expr::Constant);
    E->Const = Const;
    return E;
  }
  Expr *unit() const { return named(Expr::Construct, {Loc, "()"}); }
  Expr *variable(StringRef Name) const {
    return named(Expr::Variable, {Loc, Name});
  }
  Expr *call(Path Callee, std::vector<Expr *> Args) const {
    Args.insert(Args.begin(), named(Expr::Variable, std::move(Callee)));
    return expr(Expr::Apply, std::move(Args));
  }
  Expr *function(std::vector<Pattern *> Params, Expr *Body) const {
    Expr *E = expr(Expr::Function, {Body});
    E->Params = std::move(Params);
    return E;
  }
  Pattern *pattern(Pattern::PatternKind Kind, std::vector<Pattern *> Args = {},
                   StringRef Name = {}) const {
    return C.make<Pattern>({Kind, Loc, std::move(Args), {Loc, Name}});
  }
  Pattern *bind(StringRef Name) const {
    return pattern(Pattern::Bind, {pattern(Pattern::Any)}, Name);
  }
};

/// Parses a file that has been added to the context.
std::vector<Item *> parse(Context &C, StringRef Text);

/// The function that a Printf format stands for.
Expr *expandFormat(Context &C, SMLoc Loc, StringRef Format);

} // namespace syntax
} // namespace stillpoint::ml

#endif
