// The typer's work on files, modules and type declarations.
#include "types/Typer.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/SaveAndRestore.h"

namespace stillpoint::ml {

using llvm::SaveAndRestore;

void Typer::checkProgram(StringRef ModuleName, StringRef Text) {
  Module Exports;
  checkFile(ModuleName, Text, Exports);
}

Value *Typer::libraryValue(StringRef ModuleName, StringRef Name) {
  return lookup<Value *>({{}, Name, {ModuleName}, true}, "value");
}

void Typer::checkFile(StringRef ModuleName, StringRef Text, Module &Exports) {
  std::vector<syntax::Item *> Items = syntax::parse(C, Text);
  FileState Outer = std::exchange(Here, {});
  SaveAndRestore Level(U.Level, 0U);
  Here.Prefix = (ModuleName + ".").str();
  if (Exports.InLibrary && ModuleName != "Stdlib")
    Here.Prefix.insert(0, "Stdlib.");
  for (const TypeDecl *Decl :
       {Builtin.Int, Builtin.Char, Builtin.Float, Builtin.String, Builtin.Bytes,
        Builtin.Array, Builtin.Unit, Builtin.Bool, Builtin.List, Builtin.Option,
        Builtin.Exn}) {
    Here.Scope.bind(Decl->Name, Decl);
    for (const Constructor *Ctor : Decl->Constructors)
      if (!Ctor->Name.contains('.') && !Ctor->Stamp)
        Here.Scope.bind(Ctor->Name, Ctor);
  }
  Here.Scope.InLibrary = Exports.InLibrary;
  open(*loadLibrary("Stdlib"));
  for (syntax::Item *I : Items)
    checkItem(*I, Exports);
  Here = std::move(Outer);
}

/// A module that is still loading shows what it has so far.
const Module *Typer::loadLibrary(StringRef Name) {
  if (Module *Loaded = Library.lookup(Name))
    return Loaded;
  std::string File = (Name.take_front().lower() + Name.substr(1) + ".ml").str();
  StringRef Text = libraryFile(File);
  if (Text.empty())
    return nullptr;
  auto *Exports = Library[Name] = C.make<Module>({.InLibrary = true});
  checkFile(Name, C.addFile("stdlib/" + File, Text), *Exports);
  return Exports;
}

static bool isLeftOut(StringRef Module) {
  return llvm::is_contained(
      llvm::split("Arg Bigarray Complex Digest Dynarray Effect Ephemeron "
                  "Filename Format Int32 Int64 Lexing Map Marshal Nativeint "
                  "Obj Random Scanf Set Str Uchar Unix",
                  ' '),
      Module);
}

const Module *Typer::findModule(const Path &P, ArrayRef<StringRef> Names) {
  const Module *M = &Here.Scope;
  for (StringRef Name : Names) {
    bool Outermost = M == &Here.Scope;
    ArrayRef<Meaning> Found = M->find<const Module *>(Name);
    if (!Found.empty() && !(Outermost && P.InLibrary))
      M = std::get<const Module *>(Found.back());
    else if (Outermost || M == Library.lookup("Stdlib"))
      M = loadLibrary(Name);
    else
      M = nullptr;
    if (!M) {
      if (isLeftOut(Name))
        C.error(P.Loc, "the library module " + Name + " is not supported");
      C.error(P.Loc, "unbound module " + Name);
      break;
    }
  }
  return M;
}

/// Empty after an error.
const Module *Typer::moduleNamed(const Path &P) {
  std::vector<StringRef> Names = P.Modules;
  Names.push_back(P.Name);
  const Module *M = findModule(P, Names);
  return M ? M : C.make<Module>();
}

const Module *Typer::moduleOf(const syntax::Item &I) {
  if (!I.Other.Name.empty())
    return moduleNamed(I.Other);
  auto *Exports = C.make<Module>({.InLibrary = Here.Scope.InLibrary});
  size_t Mark = Here.Scope.Bindings.size(), PrefixSize = Here.Prefix.size();
  if (I.Kind == syntax::Item::Module)
    Here.Prefix += (I.Name.Name + ".").str();
  for (syntax::Item *Inner : I.Items)
    checkItem(*Inner, *Exports);
  Here.Prefix.resize(PrefixSize);
  Here.Scope.truncate(Mark);
  return Exports;
}

void Typer::open(const Module &M) {
  bool HideHelpers = M.InLibrary && !Here.Scope.InLibrary;
  for (const auto &Binding : M.Bindings)
    if (!HideHelpers || !Binding.first.starts_with("_"))
      Here.Scope.bind(Binding.first, Binding.second);
}

void Typer::unbound(const Path &P, StringRef What) {
  C.error(P.Loc, "unbound " + What + " " + llvm::join(P.Modules, ".") +
                     (P.Modules.empty() ? "" : ".") + P.Name);
}

void Typer::checkItem(syntax::Item &I, Module &Exports) {
  if (C.failed())
    return;
  size_t Mark = Here.Scope.Bindings.size();
  Here.TypeVariables.clear();
  switch (I.Kind) {
  case syntax::Item::Let:
    checkDefinitions(I.Definitions);
    for (syntax::Definition *D : I.Definitions) {
      Definitions.push_back(D);
      D->Order = Definitions.size();
      D->Prefix = C.save(Here.Prefix);
      for (const Value *V : D->Variables)
        if (Here.Scope.InLibrary && V->Name == "_view" && !C.failed())
          const_cast<TypeDecl *>(V->Ty->resolved()->Args[0]->resolved()->Decl)
              ->View = V;
    }
    break;
  case syntax::Item::Types:
    declareTypes(I);
    break;
  case syntax::Item::Exception:
    declareException(I.Spec)->Name = C.save(Here.Prefix + I.Spec.Name.Name);
    break;
  case syntax::Item::ExceptionAlias:
    if (const auto *Ctor = lookup<const Constructor *>(I.Other, "exception")) {
      if (Ctor->Owner != Builtin.Exn)
        unbound(I.Other, "exception");
      Here.Scope.bind(I.Spec.Name.Name, Ctor);
    }
    break;
  case syntax::Item::External: {
    std::vector<Type *> Generics;
    ++U.Level;
    Type *T = resolve(*I.Annotation);
    --U.Level;
    U.close(T, &Generics);
    if (T->Decl != Builtin.Arrow)
      C.error(I.Name.Loc, "an external must be a function");
    if (!Here.Scope.InLibrary &&
        (I.Symbol.starts_with("%") || I.Symbol.contains('.')))
      C.unsupported(I.Name.Loc, "compiler primitives outside the library");
    Here.Scope.bind(I.Name.Name, C.make<Value>({I.Name.Name, T, nullptr, &I}));
    break;
  }
  case syntax::Item::Module:
    Here.Scope.bind(I.Name.Name, moduleOf(I));
    break;
  case syntax::Item::Open:
    return open(*moduleOf(I));
  case syntax::Item::Include:
    open(*moduleOf(I));
    break;
  }
  for (auto [Name, M] : llvm::drop_begin(Here.Scope.Bindings, Mark))
    Exports.bind(Name, M);
}

/// Whether a value of type T may hold one of a type that passes the test.
static bool mentions(Type *T, llvm::function_ref<bool(const TypeDecl *)> Test) {
  return T->Decl && T->Decl->Kind != TypeDecl::Arrow &&
         T->Decl->Kind != TypeDecl::Array &&
         (Test(T->Decl) || llvm::any_of(T->Args, [&](Type *Arg) {
            return mentions(Arg, Test);
          }));
}

void Typer::declareTypes(const syntax::Item &I) {
  SaveAndRestore Declaration(Here.InDeclaration, true);
  std::vector<TypeDecl *> Group;
  for (const syntax::TypeSpec &Spec : I.TypeSpecs) {
    auto *Decl =
        C.make<TypeDecl>({.Name = Spec.Name.Name, .Loc = Spec.Name.Loc});
    if (!Spec.Constructors.empty())
      Decl->Kind = Spec.IsRecord ? TypeDecl::Record : TypeDecl::Variant;
    for (size_t N = Spec.Params.size(); N != 0; --N)
      Decl->Params.push_back(C.make<Type>({.Level = Type::Generic}));
    Decl->Prefix = C.save(StringRef(Here.Prefix).split('.').second);
    Decl->Lazy = Here.Scope.InLibrary && Decl->Name == "lazy_t";
    Here.Declaring[Decl] = &Spec;
    Group.push_back(Decl);
    if (I.Recursive)
      Here.Scope.bind(Decl->Name, Decl);
  }
  for (auto [Decl, Spec] : llvm::zip(Group, I.TypeSpecs)) {
    resolveManifest(*Decl);
    Here.TypeVariables.clear();
    for (auto [Name, Param] : llvm::zip(Spec.Params, Decl->Params))
      Here.TypeVariables[Name] = Param;
    llvm::StringSet<> Seen;
    for (const syntax::ConstructorSpec &Ctor : Spec.Constructors) {
      if (!Seen.insert(Ctor.Name.Name).second)
        C.error(Ctor.Name.Loc, "two constructors are named " + Ctor.Name.Name);
      addConstructor(*Decl, Ctor);
    }
  }
  // A cycle is cut at its records if it has any, so that `Nil | Cons of {...}`
  // needs no object of its own.
  auto MarkRecursive = [&](TypeDecl &Decl) {
    for (const Constructor *Ctor : Decl.Constructors)
      for (const Field &F : Ctor->Fields)
        Decl.Recursive |= !C.failed() && mentions(F.Ty, [&](const TypeDecl *D) {
          return Here.Declaring.contains(D) &&
                 (Decl.Kind == TypeDecl::Record || D->Kind != TypeDecl::Record);
        });
  };
  for (auto [Decl, Spec] : Here.Declaring)
    MarkRecursive(const_cast<TypeDecl &>(*Decl));
  findWeakParameters();
  Here.Declaring.clear();
  for (const TypeDecl *Decl : Group) {
    if (!I.Recursive)
      Here.Scope.bind(Decl->Name, Decl);
    bool Repeats = Decl->Manifest && !Decl->Constructors.empty();
    if (Repeats &&
        (!Decl->Manifest->Decl || Decl->Manifest->Decl->Kind != Decl->Kind))
      return C.error(Decl->Loc, "this definition does not match its original");
    bindMembers(Repeats ? *Decl->Manifest->Decl : *Decl);
  }
}

/// Lowering::convert copies a value to change a covariant parameter, so a
/// record has none if it is mutable, or is the library's and may stand for C's
/// state.
void Typer::findWeakParameters() {
  for (bool Changed = true; std::exchange(Changed, false);) {
    auto Mark = [&](Type *Param) {
      Changed |= !std::exchange(Param->Weak, true);
    };
    for (const TypeDecl *Decl : llvm::make_first_range(Here.Declaring))
      for (const Constructor *Ctor : Decl->Constructors) {
        bool Opaque = Here.Scope.InLibrary && Decl->Kind == TypeDecl::Record;
        if ((Opaque || Ctor->hasMutableField()) && !Decl->Lazy)
          llvm::for_each(Decl->Params, Mark);
        for (const Field &F : Ctor->Fields)
          U.eachWeakVariable(F.Ty, Mark);
      }
  }
}

/// Abbreviations of one item may use each other in any order.
void Typer::resolveManifest(TypeDecl &Decl) {
  const syntax::TypeSpec *Spec = Here.Declaring.lookup(&Decl);
  if (!Spec || !Spec->Manifest || Decl.Manifest || C.failed())
    return;
  if (llvm::is_contained(Here.Expanding, &Decl))
    return C.error(Decl.Loc,
                   "the type abbreviation " + Decl.Name + " is cyclic");
  Here.Expanding.push_back(&Decl);
  llvm::StringMap<Type *> Params;
  for (auto [Name, Param] : llvm::zip(Spec->Params, Decl.Params))
    Params[Name] = Param;
  std::swap(Params, Here.TypeVariables);
  Decl.Manifest = resolve(*Spec->Manifest);
  std::swap(Params, Here.TypeVariables);
  Here.Expanding.pop_back();
}

Constructor *Typer::addConstructor(TypeDecl &Decl,
                                   const syntax::ConstructorSpec &S) {
  std::vector<Field> Fields;
  if (S.IsRecord && Decl.Kind != TypeDecl::Record) {
    auto *Record = C.make<TypeDecl>({TypeDecl::Record,
                                     C.save(Decl.Name + "." + S.Name.Name),
                                     S.Name.Loc, Decl.Params});
    Record->Inline = true;
    if (Decl.Kind != TypeDecl::Exception)
      Here.Declaring[Record] = nullptr;
    addConstructor(*Record, S);
    Fields = {{.Ty = make(Record, {Decl.Params.begin(), Decl.Params.end()})}};
  } else {
    llvm::StringSet<> Seen;
    for (const syntax::FieldSpec &F : S.Fields) {
      if (S.IsRecord && !Seen.insert(F.Name.Name).second)
        C.error(F.Name.Loc, "two fields are named " + F.Name.Name);
      Fields.push_back({F.Name.Name, F.Mutable, resolve(*F.Ty)});
      U.close(Fields.back().Ty, nullptr); // Checks its size.
    }
  }
  auto Index = static_cast<unsigned>(Decl.Constructors.size());
  return Decl.Constructors.emplace_back(
      C.make<Constructor>({S.Name.Name, &Decl, Index, Fields}));
}

Constructor *Typer::declareException(const syntax::ConstructorSpec &S) {
  SaveAndRestore Declaration(Here.InDeclaration, true);
  SaveAndRestore NoVariables(Here.TypeVariables, {});
  Constructor *Ctor = addConstructor(*Builtin.Exn, S);
  Here.Scope.bind(Ctor->Name, Ctor);
  return Ctor;
}

void Typer::bindMembers(const TypeDecl &Decl) {
  for (const Constructor *Ctor : Decl.Constructors) {
    if (Decl.Kind != TypeDecl::Record)
      Here.Scope.bind(Ctor->Name, Ctor);
    else
      for (const Field &F : Ctor->Fields)
        Here.Scope.bind(F.Label, Label{&Decl});
  }
}

Type *Typer::resolve(const syntax::TypeExpr &T) {
  Context::Nested Depth(C, T.Name.Loc);
  SmallVector<Type *, 2> Args;
  for (const syntax::TypeExpr *Arg : T.Args)
    Args.push_back(C.failed() ? U.fresh() : resolve(*Arg));
  if (T.Kind == syntax::TypeExpr::Arrow || T.Kind == syntax::TypeExpr::Tuple)
    return make(T.Kind == syntax::TypeExpr::Arrow ? Builtin.Arrow
                                                  : Builtin.Tuple,
                Args);
  if (T.Kind != syntax::TypeExpr::Named) {
    if (Type *Known = Here.TypeVariables.lookup(T.Name.Name))
      return Known;
    if (Here.InDeclaration)
      unbound(T.Name, "type variable");
    if (T.Kind == syntax::TypeExpr::Any)
      return U.fresh();
    // A named variable belongs to the whole top-level definition.
    return Here.TypeVariables[T.Name.Name] = C.make<Type>({.Level = 1});
  }
  const auto *Decl = lookup<const TypeDecl *>(T.Name, "type");
  if (!Decl)
    return U.fresh();
  if (T.Args.size() == 1 && T.Args[0]->Kind == syntax::TypeExpr::Any)
    while (Args.size() < Decl->Params.size())
      Args.push_back(U.fresh());
  if (Args.size() != Decl->Params.size()) {
    C.error(T.Name.Loc, "the type " + Decl->Name + " takes " +
                            Twine(Decl->Params.size()) + " argument(s), not " +
                            Twine(Args.size()));
    return U.fresh();
  }
  resolveManifest(const_cast<TypeDecl &>(*Decl));
  if (!Decl->Manifest)
    return make(Decl, Args);
  Substitution S;
  for (auto [Param, Arg] : llvm::zip(Decl->Params, Args))
    S[Param] = Arg;
  U.Place = T.Name.Loc;
  return U.instantiate(Decl->Manifest, S);
}

} // namespace stillpoint::ml
