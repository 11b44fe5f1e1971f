// Core: a small language in which every term has one concrete type.
//
// Lower makes it, with functions as values. After Specialize there are only
// calls of global functions, operands are atoms (Use or a literal), and a
// function type is a variant with a constructor for each closure of that type.
#ifndef STILLPOINT_LIB_ML_LOWER_CORE_H
#define STILLPOINT_LIB_ML_LOWER_CORE_H

#include "types/Types.h"

#include <deque>
#include <map>

namespace stillpoint::ml::core {

/// A type with no variables. Equal types are the same object.
struct Ty {
  const TypeDecl *Decl = nullptr;
  std::vector<Ty *> Args;
  unsigned Depth = 0;
  /// The program can tell two equal values apart, as by `==`.
  bool HasIdentity = false;
  /// A value is written over another, so a thread might see half of it.
  bool Overwritten = false;
  /// The fields of each constructor: see TypeTable::constructors.
  std::deque<std::vector<Ty *>> Constructors;

  bool is(TypeDecl::DeclKind Kind) const { return Decl->Kind == Kind; }
  bool isMutable(unsigned Field) const {
    return is(TypeDecl::Record) && Decl->Constructors[0]->Fields[Field].Mutable;
  }
  bool hasMutableField() const;
  /// What a function returns when it is given that many arguments.
  Ty *result(size_t Arguments) {
    return Arguments == 0 ? this : Args[1]->result(Arguments - 1);
  }
};

class TypeTable {
public:
  using Bindings = llvm::DenseMap<Type *, Ty *>;

  TypeTable(Context &C, const Builtins &Builtin);
  Ty *get(const TypeDecl *Decl, std::vector<Ty *> Args = {});
  Ty *arrow(Ty *From, Ty *To) { return get(Builtin.Arrow, {From, To}); }
  /// A variable that nothing determines becomes unit.
  Ty *substitute(Type *T, const Bindings &Variables);
  const std::deque<std::vector<Ty *>> &constructors(Ty *T);
  /// Of an array or a string.
  Ty *element(Ty *T) const { return T == String ? Char : T->Args[0]; }

  Context &C;
  const Builtins &Builtin;
  Ty *Int, *Char, *Float, *String, *Unit, *Bool, *Exn;
  SMLoc Place; ///< Where a type that is too large is reported.

private:
  Ty *substitute(Type *T, const Bindings &Variables, unsigned &Steps);

  std::map<std::pair<const TypeDecl *, std::vector<Ty *>>, Ty> Known;
};

enum class Primitive : uint8_t {
#define PRIMITIVE(Name, Spelling, Arity, Effects) Name,
#include "lower/Primitives.def"
};

enum Effect : uint8_t { Pure = 0, Reads = 1, Writes = 2, Raises = 4 };

struct Function;
struct Group;

/// A variable, or the label of a Join.
struct Var {
  StringRef Name;
  Ty *Type = nullptr;
  bool Global = false;        ///< Bound once, by a top-level definition.
  Function *Static = nullptr; ///< The top-level function that it names.
};

/// What to call for each constructor of a function type, to apply a closure to
/// a given number of arguments.
struct Dispatch {
  std::vector<Function *> Entries;
};

struct Term {
  enum TermKind : uint8_t {
    Use,
    Int, ///< Or a character.
    Float,
    String,
    Let,       ///< V = Args[0] in Args[1]. V may be null.
    Functions, ///< Defines Lambdas in Args[0]. Not after Specialize.
    Apply,     ///< Args[0] to the rest. Not after Specialize.
    Call,
    CallClosure, ///< Args[0] with the rest, through Table.
    CallC,
    CFunction, ///< The address of Callee, for C to call.
    Prim,
    Construct,
    Field,
    SetField,
    Array,
    /// On the integer or constructor of Args[0], to the arm in Args that Keys
    /// gives, or else to the last.
    Switch,
    /// Runs Args[0]. There and in Args[1], a Jump to V binds Params and goes on
    /// with Args[1].
    Join,
    Jump,
    Try ///< Args[0], with V = its exception in Args[1].
  };
  TermKind Kind = Use;
  Primitive Op{};
  bool Unfinished = false; ///< A Construct with a field that is set later.
  bool IsLoop = false;     ///< A Join whose Args[1] jumps back.
  Ty *Type = nullptr;
  SMLoc Loc;
  SmallVector<Term *, 2> Args;
  Var *V = nullptr;
  Literal Const;
  unsigned Ctor = 0, Index = 0; ///< Of a constructor, and of a field in it.
  SmallVector<std::pair<int64_t, unsigned>, 0> Keys;
  SmallVector<Var *, 0> Params;
  union {
    Group *Lambdas = nullptr;
    Function *Callee;
    Dispatch *Table;
    const syntax::Item *External;
  };
};

struct Function {
  StringRef Name;
  SMLoc Loc;
  std::vector<Var *> Params;
  Term *Body = nullptr;
  Ty *Result = nullptr;
  bool NoInline = false;
  /// Before Specialize: the variable that names it, and its definition.
  Var *Self = nullptr;
  Group *Siblings = nullptr;
};

/// Functions that are defined together.
struct Group {
  std::vector<Function *> Members;
  bool Recursive = false;
  const Group *Parent = nullptr; ///< The one whose code holds this one.
};

struct Program {
  /// The top-level definitions in order. Each may bind global variables.
  std::vector<Function *> Initializers;
  Function *Main = nullptr; ///< Runs them, with the RunProgram primitive.
  std::vector<Function *> Functions; ///< After Specialize: all the others.
  bool Parallel = false;
};

/// Makes terms, at the place Loc.
class Builder {
public:
  /// Specialisation can make a short program exponentially long.
  static constexpr size_t MaxTerms = 8'000'000;

  explicit Builder(TypeTable &Types) : C(Types.C), Types(Types) {}

  Term *term(Term::TermKind Kind, Ty *Type, ArrayRef<Term *> Args = {});
  Term *copy(const Term &Original);
  Var *var(Ty *Type, StringRef Name = {}) { return C.make<Var>({Name, Type}); }
  Term *use(Var *V);
  Term *literal(const Literal &Const);
  Term *integer(int64_t Number) { return literal({.Integer = Number}); }
  Term *string(StringRef Text) {
    return literal({.Kind = Literal::String, .Text = Text});
  }
  Term *construct(Ty *Type, unsigned Ctor, ArrayRef<Term *> Args = {});
  Term *unit() { return construct(Types.Unit, 0); }
  Term *boolean(bool Truth) { return construct(Types.Bool, Truth); }
  Term *field(Term *Object, unsigned Ctor, unsigned Index);
  Term *setField(Term *Object, unsigned Ctor, unsigned Index, Term *Value);
  Term *let(Var *V, Term *Value, Term *Body);
  /// Body's term, given a variable that holds Value.
  Term *with(Term *Value, llvm::function_ref<Term *(Term *)> Body);
  Term *prim(Primitive Op, Ty *Type, ArrayRef<Term *> Args);
  Term *apply(Term *Callee, ArrayRef<Term *> Args);
  Term *call(Function *Callee, ArrayRef<Term *> Args);
  Term *ifIs(Term *Subject, int64_t Key, Term *Then, Term *Else);
  Term *ifThen(Term *Test, Term *Then, Term *Else) {
    return ifIs(Test, 1, Then, Else);
  }
  Term *join(Var *Label, ArrayRef<Var *> Params, Term *Body, Term *Handler);
  Term *loop(Var *Label, ArrayRef<Var *> Params, Term *Start, Term *Body);
  Term *jump(Var *Label, ArrayRef<Term *> Args = {});

  Context &C;
  TypeTable &Types;
  SMLoc Loc;

private:
  size_t Made = 0;
};

/// Removes functions as values.
Program specialize(TypeTable &Types, const Program &Source);

/// Passes the parts of a tuple in its place. They are Field terms, not atoms.
void unpackTuples(TypeTable &Types, Program &P);

/// Turns recursion under a list-like constructor into a loop.
void rewriteTailCons(TypeTable &Types, Program &P);

} // namespace stillpoint::ml::core

#endif
