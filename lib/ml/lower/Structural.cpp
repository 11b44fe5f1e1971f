// Equality, comparison, hashing and conversion, written out for each type that
// needs them. What does not depend on a type's constructors is in
// stdlib/structural.ml.
#include "lower/Lower.h"

#include "llvm/ADT/STLExtras.h"

namespace stillpoint::ml::core {

bool Lowering::isScalar(Ty *T) {
  return T == Types.Int || T == Types.Char ||
         (T->is(TypeDecl::Variant) &&
          llvm::all_of(T->Decl->Constructors,
                       [](const Constructor *K) { return K->Fields.empty(); }));
}

/// The function for an operation on a type. Signature ends with its result.
Term *Lowering::derived(unsigned Operation, Ty *Subject,
                        ArrayRef<Ty *> Signature,
                        std::function<Term *(ArrayRef<Term *>)> Body) {
  Var *&Self = Derived[{Operation, Subject}];
  if (Self)
    return use(Self);
  Ty *Type = Signature.back();
  for (Ty *Param : llvm::reverse(Signature.drop_back()))
    Type = Types.arrow(Param, Type);
  const char *Names[] = {"equal.", "compare.", "order.", "hash.", "convert."};
  Self =
      C.make<Var>({C.save(Names[Operation] + Subject->Decl->Name), Type, true});
  Function *F = newFunction(Self, Signature.size() - 1);
  F->Siblings->Recursive = true;
  Work.emplace_back([this, F, Body = std::move(Body)] {
    Enclosing = F;
    Types.Place = Loc = F->Loc;
    SmallVector<Term *> Params;
    for (Var *Param : F->Params)
      Params.push_back(use(Param));
    F->Body = Body(Params);
  });
  return use(Self);
}

Term *Lowering::eachConstructor(Term *Subject,
                                llvm::function_ref<Term *(unsigned)> Arm) {
  size_t Count = Types.constructors(Subject->Type).size();
  Term *First = Arm(0);
  if (Count == 1)
    return First;
  Term *T = term(Term::Switch, First->Type, {Subject, First});
  for (unsigned Ctor = 1; Ctor != Count; ++Ctor) {
    T->Keys.emplace_back(Ctor - 1, Ctor);
    T->Args.push_back(Arm(Ctor));
  }
  return T;
}

/// The fields as OCaml lays them out: an inline record's are its constructor's.
SmallVector<Term *> Lowering::fieldsOf(Term *Object, unsigned Ctor) {
  SmallVector<Term *> Fields;
  for (size_t I = 0; I != Types.constructors(Object->Type)[Ctor].size(); ++I)
    Fields.push_back(field(Object, Ctor, I));
  bool Inline = Fields.size() == 1 && Fields[0]->Type->Decl->Inline;
  return Inline ? fieldsOf(Fields[0], 0) : Fields;
}

/// OCaml numbers constructors with and without fields separately.
std::vector<int64_t> Lowering::tagsOf(Ty *T) {
  const auto &Ctors = Types.constructors(T);
  int64_t Next[2] = {0, 0};
  std::vector<int64_t> Tags;
  Tags.reserve(Ctors.size());
  for (const std::vector<Ty *> &Fields : Ctors)
    Tags.push_back(Next[Fields.empty()]++);
  return Tags;
}

// Equality and comparison ----------------------------------------------------

Term *Lowering::relate(Relation R, Term *A, Term *B) {
  Ty *T = A->Type, *Answer = R == Equal ? Types.Bool : Types.Int;
  if (isScalar(T) || (T == Types.Float && R == Equal))
    return prim(R == Equal ? Primitive::Equal : Primitive::Compare, Answer,
                {A, B});
  if (T == Types.Float)
    return library("Structural",
                   R == Compare ? "compare_floats" : "order_floats", {A, B},
                   Answer);
  if (T == Types.String)
    return library("Structural",
                   R == Equal ? "equal_strings" : "compare_strings", {A, B},
                   Answer);
  return apply(relation(R, T), {A, B});
}

Term *Lowering::relation(Relation R, Ty *T) {
  return derived(
      R, T, {T, T, R == Equal ? Types.Bool : Types.Int},
      [this, R](ArrayRef<Term *> P) { return relateParts(R, P[0], P[1]); });
}

Term *Lowering::relateParts(Relation R, Term *A, Term *B) {
  Ty *T = A->Type, *Answer = R == Equal ? Types.Bool : Types.Int;
  if (isScalar(T) || T == Types.Float || T == Types.String)
    return relate(R, A, B);
  Term *Same = R == Equal ? boolean(true) : integer(0);
  auto UnlessIdentical = [&](Term *Otherwise) {
    return ifThen(prim(Primitive::SameBits, Types.Bool, {A, B}), Same,
                  Otherwise);
  };
  if (T->is(TypeDecl::Array) || T->Decl->View) {
    Term *Elements =
        T->Decl->View ? relate(R, view(A), view(B))
                      : library("Structural",
                                R == Equal ? "equal_arrays" : "compare_arrays",
                                {relation(R, T->Args[0]), A, B}, Answer);
    return R == Compare ? UnlessIdentical(Elements) : Elements;
  }
  if (T->is(TypeDecl::Arrow) || T->is(TypeDecl::Abstract)) {
    Term *Message = string(T->is(TypeDecl::Arrow) ? "compare: functional value"
                                                  : "compare: abstract value");
    Term *Refusal = raise(
        construct(Types.Exn, Types.Builtin.InvalidArgument->Index, Message),
        Answer);
    return R == Compare ? UnlessIdentical(Refusal) : Refusal;
  }

  Var *Differ = var(Answer);
  Term *Fields = eachConstructor(A, [&](unsigned Ctor) {
    SmallVector<Term *> Left = fieldsOf(A, Ctor), Right = fieldsOf(B, Ctor);
    Term *Rest = Same; // The last field is a tail call.
    while (!Left.empty()) {
      Term *One = relate(R, Left.pop_back_val(), Right.pop_back_val());
      Rest = Rest == Same ? One : with(One, [&](Term *Found) {
        return ifIs(Found, R == Equal, Rest, Found);
      });
    }
    return ifIs(B, Ctor, Rest, jump(Differ));
  });
  // Constant constructors come before the others.
  const auto &Ctors = Types.constructors(T);
  auto Rank = [&](Term *Subject) {
    return eachConstructor(Subject, [&](unsigned Ctor) {
      return integer(Ctor + (Ctors[Ctor].empty() ? 0 : std::ssize(Ctors)));
    });
  };
  Term *Whole = join(Differ, {}, Fields,
                     R == Equal ? boolean(false) : relate(R, Rank(A), Rank(B)));
  return R == Compare && T->Decl->Recursive ? UnlessIdentical(Whole) : Whole;
}

// Hashing --------------------------------------------------------------------
//
// Hashtbl.hash visits a value breadth first. A type's walker visits the nodes
// at one depth, and Structural.hash calls it for each depth in turn.

Term *Lowering::hash(Term *Subject) {
  return library("Structural", "hash", {hashWalker(Subject->Type), Subject},
                 Types.Int);
}

Term *Lowering::hashWalker(Ty *T) {
  Ty *State = typeOf(Front.libraryValue("Structural", "start")->Ty);
  return derived(
      PartialCompare + 1, T, {State, Types.Int, T, State},
      [this](ArrayRef<Term *> P) { return hashLevel(P[0], P[1], P[2]); });
}

Term *Lowering::hashLevel(Term *State, Term *Depth, Term *Subject) {
  Ty *T = Subject->Type;
  auto Visit = [&](StringRef Name, Term *Leaf) {
    return library("Structural", Name, {State, Depth, Leaf}, State->Type);
  };
  if (isScalar(T))
    return Visit("visit_int", prim(Primitive::Identity, Types.Int, Subject));
  if (T == Types.Float || T == Types.String)
    return Visit(T == Types.Float ? "visit_float" : "visit_string", Subject);
  if (T->Decl->View) {
    Term *Contents = view(Subject);
    return apply(hashWalker(Contents->Type), {State, Depth, Contents});
  }
  if (T->is(TypeDecl::Array) && T->Args[0] == Types.Float)
    return Visit("visit_floats", Subject);
  if (T->is(TypeDecl::Array))
    return library("Structural", "visit_array",
                   {hashWalker(T->Args[0]), State, Depth, Subject},
                   State->Type);
  if (T->is(TypeDecl::Arrow) || T->is(TypeDecl::Abstract))
    return Visit("visit_int", integer(0));

  std::vector<int64_t> Tags = tagsOf(T);
  return eachConstructor(Subject, [&](unsigned Ctor) {
    SmallVector<Term *> Fields = fieldsOf(Subject, Ctor);
    if (Fields.empty())
      return Visit("visit_int", integer(Tags[Ctor]));
    bool AllFloats =
        T->is(TypeDecl::Record) &&
        llvm::all_of(T->Decl->Constructors[0]->Fields, [](auto &F) {
          return F.Ty->Decl && F.Ty->Decl->Kind == TypeDecl::Float;
        });
    Term *Below = AllFloats
                      ? Depth
                      : prim(Primitive::Sub, Types.Int, {Depth, integer(1)});
    Term *Walked = State;
    for (Term *F : Fields)
      Walked = apply(hashWalker(F->Type), {Walked, Below, F});
    Term *Header = integer(std::ssize(Fields) << 10 | Tags[Ctor]);
    return AllFloats ? Walked
                     : ifIs(Depth, 0, Visit("visit_header", Header), Walked);
  });
}

// Conversion -----------------------------------------------------------------
//
// `None` is both an `int option` and a `string option`, but each type has its
// own layout, so a value that changes type is built again.

Term *Lowering::convert(Term *Subject, Ty *To) {
  return Subject->Type == To ? Subject
                             : apply(converter(Subject->Type, To), Subject);
}

Term *Lowering::converter(Ty *From, Ty *To) {
  return derived(
      PartialCompare + 2, Types.arrow(From, To), {From, To},
      [this, To](ArrayRef<Term *> P) { return convertParts(P[0], To); });
}

Term *Lowering::convertParts(Term *Subject, Ty *To) {
  Ty *From = Subject->Type;
  bool Alike = From->Decl == To->Decl && From->Args.size() == To->Args.size();
  if (Alike && (To->Decl->Lazy ||
                (To->is(TypeDecl::Arrow) && From->Args[0] == To->Args[0])))
    return library(
        To->Decl->Lazy ? "Lazy" : "Fun", To->Decl->Lazy ? "map" : "compose",
        {converter(From->Args.back(), To->Args.back()), Subject}, To);
  if (!Alike || (To->Decl->Constructors.empty() && !To->is(TypeDecl::Tuple)))
    return prim(Primitive::Zero, To, {}); // No value comes this way.
  return eachConstructor(Subject, [&](unsigned Ctor) {
    SmallVector<Term *> Fields;
    for (auto [I, Type] : llvm::enumerate(Types.constructors(To)[Ctor]))
      Fields.push_back(convert(field(Subject, Ctor, I), Type));
    return construct(To, Ctor, Fields);
  });
}

} // namespace stillpoint::ml::core
