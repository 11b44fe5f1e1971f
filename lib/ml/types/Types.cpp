#include "types/Types.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace stillpoint::ml {

Type *Type::resolved() {
  Type *End = this;
  while (End->Link)
    End = End->Link;
  for (Type *T = this; T != End;)
    T = std::exchange(T->Link, End);
  return End;
}

/// `(sink -> ('b -> 'c) -> unit) -> ((sink -> unit) -> 'd) -> 'a`
SmallVector<Type *, 4> Type::formatArguments() {
  auto At = [&](StringRef Sides) {
    Type *T = resolved();
    for (char Side : Sides)
      if (T && T->Decl && T->Decl->Kind == TypeDecl::Arrow)
        T = T->Args[Side == '>']->resolved();
      else
        T = nullptr;
    return T;
  };
  Type *Sink = At("<<");
  SmallVector<Type *, 4> Args = {At(">>"), At("<><<"), At("<><>"), At("><>")};
  if (!Sink || !Sink->Decl || Sink->Decl->Name != "sink" ||
      llvm::is_contained(Args, nullptr))
    Args.clear();
  return Args;
}

Builtins::Builtins(Context &C) {
  auto Declare = [&](TypeDecl::DeclKind Kind, StringRef Name) {
    return C.make<TypeDecl>({.Kind = Kind, .Name = Name});
  };
  auto Apply = [&](TypeDecl *Decl, SmallVector<Type *, 2> Args = {}) {
    return C.make<Type>({Decl, std::move(Args)});
  };
  auto Add = [&](TypeDecl *Decl, StringRef Name, ArrayRef<Type *> Fields = {}) {
    auto *Ctor = C.make<Constructor>(
        {Name, Decl, static_cast<unsigned>(Decl->Constructors.size())});
    for (Type *T : Fields)
      Ctor->Fields.push_back({.Ty = T});
    return Decl->Constructors.emplace_back(Ctor);
  };
  Int = Declare(TypeDecl::Int, "int");
  Char = Declare(TypeDecl::Char, "char");
  Float = Declare(TypeDecl::Float, "float");
  String = Declare(TypeDecl::String, "string");
  Bytes = Declare(TypeDecl::String, "bytes");
  Array = Declare(TypeDecl::Array, "array");
  Arrow = Declare(TypeDecl::Arrow, "->");
  Tuple = Declare(TypeDecl::Tuple, "*");
  Unit = Declare(TypeDecl::Variant, "unit");
  Bool = Declare(TypeDecl::Variant, "bool");
  List = Declare(TypeDecl::Variant, "list");
  Option = Declare(TypeDecl::Variant, "option");
  Exn = Declare(TypeDecl::Exception, "exn");

  Type *Element = C.make<Type>({.Level = Type::Generic});
  Array->Params = List->Params = Option->Params = {Element};
  Add(Unit, "()");
  Add(Bool, "false");
  Add(Bool, "true");
  Add(List, "[]");
  Add(List, "::", {Element, Apply(List, {Element})});
  Add(Option, "None");
  Add(Option, "Some", {Element});
  List->Recursive = Exn->Recursive = true;

  Type *Where = Apply(Tuple, {Apply(String), Apply(Int), Apply(Int)});
  MatchFailure = Add(Exn, "Match_failure", {Where});
  AssertFailure = Add(Exn, "Assert_failure", {Where});
  DivisionByZero = Add(Exn, "Division_by_zero");
  InvalidArgument = Add(Exn, "Invalid_argument", {Apply(String)});
  Add(Exn, "Failure", {Apply(String)});
  Add(Exn, "Not_found");
}

/// Counts a node of the outermost operation. Sharing lets a short program have
/// types of exponential size.
class Unifier::Step {
public:
  explicit Step(Unifier &U) : U(U) {
    U.Steps = U.Depth++ == 0 ? 0 : U.Steps + 1;
    if (U.Steps > MaxTypeSize)
      U.C.error(U.Place,
                "a type here has more than " + Twine(MaxTypeSize) + " parts");
  }
  Step(const Step &) = delete;
  Step &operator=(const Step &) = delete;
  ~Step() { --U.Depth; }
  bool refused() const { return U.C.failed(); }

private:
  Unifier &U;
};

bool Unifier::unify(Type *A, Type *B) {
  Step Node(*this);
  A = A->resolved();
  B = B->resolved();
  if (A == B || Node.refused())
    return true;
  if (B->Decl && A->Decl)
    return A->Decl == B->Decl &&
           llvm::equal(A->Args, B->Args,
                       [&](Type *X, Type *Y) { return unify(X, Y); });
  if (A->Decl)
    std::swap(A, B);
  if (!bind(A, B))
    return false;
  A->Link = B;
  return true;
}

/// Checks that Variable is not in T, and brings T's variables to its level.
bool Unifier::bind(Type *Variable, Type *T) {
  Step Node(*this);
  T = T->resolved();
  T->Level = std::min(T->Level, Variable->Level);
  return T != Variable && !Node.refused() &&
         llvm::all_of(T->Args, [&](Type *Arg) { return bind(Variable, Arg); });
}

Type *Unifier::instantiate(Type *T, Substitution &S) {
  Step Node(*this);
  T = T->resolved();
  if (!T->Decl && T->Level == Type::Generic) {
    Type *&Instance = S[T];
    return Instance ? Instance : Instance = fresh();
  }
  if (T->Args.empty() || Node.refused())
    return T;
  Type *Copy = C.make<Type>({T->Decl});
  for (Type *Arg : T->Args)
    Copy->Args.push_back(instantiate(Arg, S));
  return Copy;
}

void Unifier::close(Type *T, std::vector<Type *> *Generics) {
  Step Node(*this);
  T = T->resolved();
  if (Node.refused())
    return;
  if (!T->Decl && T->Level > Level && T->Level != Type::Generic) {
    T->Level = Generics ? Type::Generic : Level;
    if (Generics)
      Generics->push_back(T);
  }
  for (Type *Arg : T->Args)
    close(Arg, Generics);
}

void Unifier::eachWeakVariable(Type *T, llvm::function_ref<void(Type *)> Visit,
                               bool IsWeak) {
  Step Node(*this);
  T = T->resolved();
  if (Node.refused())
    return;
  if (!T->Decl && IsWeak)
    Visit(T);
  for (auto [I, Arg] : llvm::enumerate(T->Args)) {
    TypeDecl::DeclKind Kind = T->Decl->Kind;
    bool Covariant =
        Kind == TypeDecl::Record || Kind == TypeDecl::Variant
            ? !T->Decl->Params[I]->Weak
            : Kind == TypeDecl::Tuple || (Kind == TypeDecl::Arrow && I == 1);
    eachWeakVariable(Arg, Visit, IsWeak || !Covariant);
  }
}

std::string Unifier::print(Type *T, std::vector<Type *> &Names,
                           int Precedence) {
  Step Node(*this);
  T = T->resolved();
  if (Node.refused())
    return "";
  if (!T->Decl) {
    size_t I = llvm::find(Names, T) - Names.begin();
    if (I == Names.size())
      Names.push_back(T);
    return std::string{'\'', static_cast<char>('a' + I % 26)} +
           (I < 26 ? "" : llvm::utostr(I / 26));
  }
  if (auto Args = T->formatArguments(); !Args.empty()) {
    TypeDecl Format{.Name = "format4"};
    Type Folded{&Format, {Args.begin(), Args.end()}};
    return print(&Folded, Names);
  }
  int Own = 2;
  if (T->Decl->Kind == TypeDecl::Arrow || T->Decl->Kind == TypeDecl::Tuple)
    Own = T->Decl->Kind == TypeDecl::Tuple;
  std::vector<std::string> Parts;
  for (Type *Arg : T->Args) {
    bool Bare = Own == 0 ? !Parts.empty() : Own == 2 && T->Args.size() > 1;
    Parts.push_back(print(Arg, Names, Bare ? 0 : std::min(Own + 1, 2)));
  }
  std::string Name = (T->Decl->Prefix + T->Decl->Name).str();
  if (Own < 2) {
    std::string Text = llvm::join(Parts, " " + Name + " ");
    return Own < Precedence ? "(" + Text + ")" : Text;
  }
  if (Parts.size() > 1)
    return "(" + llvm::join(Parts, ", ") + ") " + Name;
  return Parts.empty() ? Name : Parts[0] + " " + Name;
}

} // namespace stillpoint::ml
