// Constructors, fields, strings and arrays. See Layout.h.
#include "emit/Emit.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"

#include <stillpoint/abi/Header.h>

namespace stillpoint::ml::core {

using llvm::BasicBlock;
using llvm::Constant;

llvm::Type *Emitter::typeOf(Leaf Kind) {
  llvm::Type *ByKind[] = {Word, B.getDoubleTy(), Ref};
  return ByKind[static_cast<size_t>(Kind)];
}

Leaves Emitter::zero(Ty *T) {
  Leaves Value;
  for (Leaf Kind : Shapes.leaves(T))
    Value.push_back(Constant::getNullValue(typeOf(Kind)));
  return Value;
}

llvm::Value *Emitter::immediate(llvm::Value *Int) {
  return B.CreateIntToPtr(B.CreateAdd(Int, word(1)), Ref);
}

llvm::Value *Emitter::untag(llvm::Value *Immediate) {
  return B.CreateSub(B.CreatePtrToInt(Immediate, Word), word(1));
}

// Memory ---------------------------------------------------------------------

llvm::Value *Emitter::wordAddress(llvm::Value *Object, uint64_t Index) {
  return Index == 0 ? Object
                    : B.CreateConstInBoundsGEP1_64(Word, Object, Index);
}

/// No two types, constructors or fields ever share a word.
llvm::MDNode *Emitter::aliasClass(const Ty *T, unsigned Ctor, unsigned Index) {
  llvm::MDNode *&Tag = Classes[{T, Ctor, Index}];
  if (!Tag) {
    llvm::MDBuilder MD(M.getContext());
    llvm::MDNode *Class = MD.createTBAAScalarTypeNode(
        ((T ? T->Decl->Name : "global") + "." + Twine(Classes.size())).str(),
        MD.createTBAARoot("ml"));
    Tag = MD.createTBAAStructTagNode(Class, Class, 0);
  }
  return Tag;
}

static llvm::Align alignmentOf(llvm::Type *T) {
  return llvm::Align(T->isPointerTy() ? 8 : T->getScalarSizeInBits() / 8);
}

llvm::LoadInst *Emitter::load(llvm::Type *T, llvm::Value *Address,
                              llvm::MDNode *Class) {
  llvm::LoadInst *Load = B.CreateAlignedLoad(T, Address, alignmentOf(T));
  Load->setMetadata(llvm::LLVMContext::MD_tbaa, Class);
  return Load;
}

void Emitter::store(llvm::Value *Value, llvm::Value *Address,
                    llvm::MDNode *Class) {
  B.CreateAlignedStore(Value, Address, alignmentOf(Value->getType()))
      ->setMetadata(llvm::LLVMContext::MD_tbaa, Class);
}

/// ML has no handler for running out of memory. Saying so keeps this a call,
/// which the plugin can merge or remove, when LLVM inlines it under a `try`.
llvm::Value *Emitter::allocate(StringRef Name, ArrayRef<llvm::Value *> Args) {
  auto Params =
      llvm::map_to_vector(Args, [](llvm::Value *V) { return V->getType(); });
  llvm::CallInst *Object = B.CreateCall(runtime(Name, Ref, Params), Args);
  Object->setDoesNotThrow();
  // ML has no unions, and no handler for running out of memory.
  Object->setOnlyAccessesInaccessibleMemory();
  return Object;
}

/// An object outside the heap: a global whose first word is a header.
Constant *Emitter::staticObject(unsigned Tag, unsigned Refs,
                                ArrayRef<Constant *> Fields, Sharing How) {
  const auto Header = contract::Header::prefix(Tag, Refs, /*Words=*/0);
  SmallVector<Constant *> Words = {B.getInt64(Header.bits())};
  llvm::append_range(Words, Fields);
  Constant *Contents = llvm::ConstantStruct::getAnon(Words);
  if (Constant *Known = How == Shared ? Constants.lookup(Contents) : nullptr)
    return Known;
  auto *Global = new llvm::GlobalVariable(
      M, Contents->getType(), How != Mutable, llvm::GlobalValue::PrivateLinkage,
      Contents, "object");
  Global->setAlignment(llvm::Align(8));
  Constant *Object = llvm::ConstantExpr::getAddrSpaceCast(
      llvm::cast<Constant>(wordAddress(Global, contract::HeaderWords)), Ref);
  return How == Shared ? Constants[Contents] = Object : Object;
}

// Constructors ---------------------------------------------------------------

/// The operands, in the places that the constructor's form gives them.
Leaves Emitter::wordsOf(const Term &Construct) {
  const Layout &L = Shapes.of(Construct.Type);
  const Form &F = L.Forms[Construct.Ctor];
  Leaves Words = F.Kind == Form::Flat ? zero(Construct.Type) : Leaves(F.Words);
  if (L.Tag == Layout::InLeaf)
    Words[0] = word(2 * int64_t(Construct.Ctor));
  else if (L.Tag == Layout::InNiche && Words[*L.Niche]->getType() == Word)
    Words[*L.Niche] = word(1);
  else if (L.Tag == Layout::InWord)
    Words[0] = immediate(word(2 * int64_t(Construct.Ctor)));
  for (auto [Arg, Slots] : llvm::zip_equal(Construct.Args, F.Slots))
    for (auto [Part, Slot] : llvm::zip_equal(emit(*Arg), Slots))
      Words[Slot] = Part;
  return Words;
}

/// A mutable record that is made only Once need not be in the heap.
Leaves Emitter::construct(const Term &T, bool Once) {
  const Form &F = Shapes.of(T.Type).Forms[T.Ctor];
  if (F.Kind == Form::Immediate || F.Kind == Form::Integer)
    return {immediate(T.Args.empty() ? word(2 * int64_t(T.Ctor))
                                     : scalar(T.Args[0]))};
  Leaves Words = wordsOf(T);
  if (F.Kind == Form::Flat)
    return Words;
  unsigned Tag = T.Ctor & contract::Header::TagField.largest();
  SmallVector<Constant *> Known;
  for (llvm::Value *Part : Words)
    Known.push_back(llvm::isa<Constant>(Part)
                        ? llvm::cast<Constant>(Part)
                        : Constant::getNullValue(Part->getType()));
  if (!T.Type->hasMutableField() && !T.Unfinished && llvm::equal(Known, Words))
    return {staticObject(Tag, F.Refs, Known,
                         T.Type->HasIdentity && !Words.empty() ? Distinct
                                                               : Shared)};
  llvm::Value *Object =
      Once ? staticObject(Tag, F.Refs, Known, Mutable)
           : allocate("still_alloc_tagged",
                      {word(Tag), word(F.Refs), word(8L * (F.Words - F.Refs))});
  for (auto [Slot, Part] : llvm::enumerate(Words))
    if (!Once || Part != Known[Slot])
      store(Part, wordAddress(Object, Slot), aliasClass(T.Type, T.Ctor, Slot));
  return {Object};
}

/// Where a word of the object that T reaches into is.
llvm::Value *Emitter::fieldAddress(const Term &T, unsigned Slot) {
  auto Cells = Here.Cells.find(T.Args[0]->V);
  return Cells == Here.Cells.end() ? wordAddress(scalar(T.Args[0]), Slot)
                                   : Cells->second[Slot];
}

Leaves Emitter::field(const Term &T) {
  Ty *Owner = T.Args[0]->Type;
  const Form &F = Shapes.of(Owner).Forms[T.Ctor];
  if (F.Kind == Form::Integer)
    return {untag(scalar(T.Args[0]))};
  Leaves Value;
  for (auto [Kind, Slot] : llvm::zip(Shapes.leaves(T.Type), F.Slots[T.Index]))
    Value.push_back(F.Kind == Form::Flat
                        ? emit(*T.Args[0])[Slot]
                        : load(typeOf(Kind), fieldAddress(T, Slot),
                               aliasClass(Owner, T.Ctor, Slot)));
  return Value;
}

/// An ordinary store: the plugin adds the write barrier.
void Emitter::setField(const Term &T) {
  Ty *Owner = T.Args[0]->Type;
  for (auto [Part, Slot] : llvm::zip(
           emit(*T.Args[1]), Shapes.of(Owner).Forms[T.Ctor].Slots[T.Index]))
    store(Part, fieldAddress(T, Slot), aliasClass(Owner, T.Ctor, Slot));
}

/// The constructor's number, for a flat value or an object.
llvm::Value *Emitter::tagOf(Ty *T, const Leaves &Value) {
  const Layout &L = Shapes.of(T);
  switch (L.Tag) {
  case Layout::Untagged:
    return word(0);
  case Layout::InLeaf:
    return half(Value[0]);
  case Layout::InNiche: {
    llvm::Value *Niche = Value[*L.Niche];
    llvm::Value *IsEmpty = Niche->getType() == Word
                               ? B.CreateICmpEQ(Niche, word(1))
                               : B.CreateIsNull(Niche);
    return B.CreateSelect(IsEmpty, word(L.Empty), word(1 - L.Empty));
  }
  case Layout::InHeader:
    return B.CreateCall(runtime("still_tag", Word, Ref), Value[0]);
  case Layout::InWord:
    return half(untag(load(Ref, Value[0], nullptr)));
  }
  llvm_unreachable("unknown kind of tag");
}

/// Without Otherwise, Number is one of the keys.
void Emitter::branchOn(llvm::Value *Number, const Cases &ByKey,
                       BasicBlock *Otherwise) {
  llvm::SmallDenseMap<BasicBlock *, size_t> Uses;
  for (BasicBlock *Block : llvm::make_second_range(ByKey))
    if (!Otherwise && 2 * ++Uses[Block] >= ByKey.size())
      Otherwise = Block;
  if (!Otherwise) {
    Otherwise = newBlock("impossible");
    new llvm::UnreachableInst(M.getContext(), Otherwise);
  }
  llvm::SwitchInst *Switch = B.CreateSwitch(Number, Otherwise);
  for (auto [Key, Block] : ByKey)
    if (Block != Otherwise)
      Switch->addCase(word(Key), Block);
}

void Emitter::branchOnConstructor(Ty *T, const Leaves &Value,
                                  ArrayRef<BasicBlock *> Arms) {
  if (Arms.empty()) {
    B.CreateUnreachable();
    return B.ClearInsertionPoint();
  }
  const std::vector<Form> &Forms = Shapes.of(T).Forms;
  Cases Odd, Rest;
  for (auto [Ctor, Arm] : llvm::enumerate(Arms)) {
    Form::FormKind Kind = Forms[Ctor].Kind;
    (Kind == Form::Flat || Kind == Form::Object ? Rest : Odd)
        .emplace_back(Ctor, Arm);
  }
  // Returns the block that tells the cases apart, if they need one.
  auto Decide = [&](const Cases &Among, auto Number) {
    if (llvm::all_equal(llvm::make_second_range(Among)))
      return Among[0].second;
    llvm::IRBuilderBase::InsertPointGuard Guard(B);
    B.SetInsertPoint(newBlock("which"));
    branchOn(Number(), Among, nullptr);
    return B.GetInsertBlock();
  };
  BasicBlock *IfOdd = Odd.empty()
                          ? nullptr
                          : Decide(Odd, [&] { return half(untag(Value[0])); });
  BasicBlock *IfRest =
      Rest.empty() ? nullptr : Decide(Rest, [&] { return tagOf(T, Value); });
  if (!IfOdd || !IfRest)
    B.CreateBr(IfOdd ? IfOdd : IfRest);
  else if (Odd.size() == 1 && Forms[Odd[0].first].Kind == Form::Immediate)
    B.CreateCondBr(B.CreateICmpEQ(Value[0], immediate(word(2 * Odd[0].first))),
                   IfOdd, IfRest);
  else
    B.CreateCondBr(truth(B.CreateAnd(B.CreatePtrToInt(Value[0], Word), 1)),
                   IfOdd, IfRest);
}

// Strings and arrays ---------------------------------------------------------

Constant *Emitter::string(StringRef Text) {
  std::string Padded = Text.str();
  Padded.resize(llvm::alignTo(Text.size() + 1, 8));
  return staticObject(
      0, 0,
      {B.getInt64(Text.size()),
       llvm::ConstantDataArray::getString(M.getContext(), Padded, false)},
      Shared);
}

Emitter::Elements Emitter::elementsOf(Ty *Array) {
  Ty *Element = Types.element(Array);
  ArrayRef<Leaf> Kinds = Shapes.leaves(Element);
  return {Kinds, Shapes.fitsByte(Element),
          static_cast<size_t>(llvm::count(Kinds, Leaf::Ref))};
}

/// The StillLayout of an array whose elements mix references and raw words.
Constant *Emitter::mixedLayout(const Elements &E) {
  auto Global = [&](Constant *Contents) {
    Constant *&Known = Constants[Contents];
    if (!Known)
      Known = new llvm::GlobalVariable(M, Contents->getType(), true,
                                       llvm::GlobalValue::PrivateLinkage,
                                       Contents, "layout");
    return Known;
  };
  Constant *Null = llvm::ConstantPointerNull::get(B.getPtrTy());
  auto Describe = [&](uint64_t Size, ArrayRef<uint32_t> Refs, Constant *Tail) {
    return Global(llvm::ConstantStruct::getAnon(
        {B.getInt32(Size), B.getInt32(0), B.getInt32(Refs.size()),
         B.getInt32(0),
         Refs.empty()
             ? Null
             : Global(llvm::ConstantDataArray::get(M.getContext(), Refs)),
         Null, Tail, word(0)}));
  };
  SmallVector<uint32_t> Offsets;
  for (auto [I, Kind] : llvm::enumerate(E.Kinds))
    if (Kind == Leaf::Ref)
      Offsets.push_back(8 * I);
  return Describe(8, {}, Describe(E.stride(), Offsets, Null));
}

llvm::Value *Emitter::createArray(Ty *Array, llvm::Value *Count) {
  Elements E = elementsOf(Array);
  llvm::Value *Object = nullptr;
  if (E.allRefs()) {
    llvm::Value *Refs =
        B.CreateAdd(B.CreateMul(Count, B.getInt64(E.Refs)), word(1));
    Object = allocate("still_alloc", {Refs, word(0)});
    Count = B.CreateAdd(twice(Count), word(1));
  } else if (E.Refs != 0) {
    Object = allocate("still_alloc_object", {mixedLayout(E), word(0), Count});
  } else {
    llvm::Value *Bytes = B.CreateMul(Count, B.getInt64(E.stride()));
    Bytes = E.AreBytes ? B.CreateAnd(B.CreateAdd(Bytes, word(16)), word(-8))
                       : B.CreateAdd(Bytes, word(8));
    Object = allocate("still_alloc", {word(0), Bytes});
  }
  store(Count, Object, aliasClass(Array, 1));
  return Object;
}

llvm::Value *Emitter::count(Ty *Array, llvm::Value *Object) {
  llvm::LoadInst *Stored = load(Word, Object, aliasClass(Array, 1));
  Stored->setMetadata(
      llvm::LLVMContext::MD_range,
      llvm::MDBuilder(M.getContext()).createRange(word(0), word(1LL << 58)));
  return elementsOf(Array).allRefs() ? B.CreateLShr(Stored, 1) : Stored;
}

/// The size of that many elements.
llvm::Value *Emitter::span(Ty *Array, llvm::Value *Int) {
  uint64_t Stride = elementsOf(Array).stride();
  return Stride == 1 ? half(Int) : B.CreateNSWMul(Int, B.getInt64(Stride / 2));
}

llvm::Value *Emitter::elementAddress(Ty *Array, llvm::Value *Object,
                                     llvm::Value *Index) {
  return B.CreateInBoundsPtrAdd(wordAddress(Object, 1), span(Array, Index));
}

Leaves Emitter::getElement(Ty *Array, llvm::Value *Address) {
  Elements E = elementsOf(Array);
  if (E.AreBytes)
    return {twice(load(B.getInt8Ty(), Address, aliasClass(Array)))};
  Leaves Value;
  for (auto [I, Kind] : llvm::enumerate(E.Kinds))
    Value.push_back(
        load(typeOf(Kind), wordAddress(Address, I), aliasClass(Array, 0, I)));
  return Value;
}

void Emitter::setElement(Ty *Array, llvm::Value *Address,
                         ArrayRef<llvm::Value *> Value) {
  bool IsByte = elementsOf(Array).AreBytes;
  for (auto [I, Part] : llvm::enumerate(Value))
    store(IsByte ? B.CreateTrunc(half(Part), B.getInt8Ty()) : Part,
          wordAddress(Address, I), aliasClass(Array, 0, I));
}

void Emitter::copyElements(Ty *Array, llvm::Value *To, llvm::Value *From,
                           llvm::Value *Int) {
  Elements E = elementsOf(Array);
  llvm::Align Unit(E.AreBytes ? 1 : 8);
  llvm::CallInst *Copy =
      B.CreateMemMove(To, Unit, From, Unit, span(Array, Int));
  if (E.Refs == 0)
    Copy->addFnAttr(
        llvm::Attribute::get(M.getContext(), "stillpoint-raw-data"));
  if (E.AreBytes)
    Copy->setMetadata(llvm::LLVMContext::MD_tbaa, aliasClass(Array));
}

/// The elements of an array literal as one constant, if they are all constants.
Constant *Emitter::table(const Term &Literal) {
  Leaves All = emitAll(Literal.Args);
  if (All.empty() || !llvm::all_of(All, llvm::IsaPred<Constant>))
    return nullptr;
  bool AreBytes = elementsOf(Literal.Type).AreBytes;
  return llvm::ConstantStruct::getAnon(
      llvm::map_to_vector(All, [&](llvm::Value *Part) {
        return llvm::cast<Constant>(
            AreBytes ? B.CreateTrunc(half(Part), B.getInt8Ty()) : Part);
      }));
}

Leaves Emitter::arrayLiteral(const Term &T) {
  if (T.Args.empty())
    return {staticObject(0, 0, word(0), Shared)};
  Constant *Table = table(T), *Count = word(std::ssize(T.Args));
  // Numbers that are made only once need no heap: they keep nothing alive.
  if (Table && Here.RunsOnce && !T.Type->HasIdentity &&
      elementsOf(T.Type).Refs == 0)
    return {staticObject(0, 0, {Count, Table}, Mutable)};
  llvm::Value *Object = createArray(T.Type, Count);
  // LLVM takes quadratic time over a store for each of many elements.
  constexpr size_t MaxStoredLeaves = 16;
  if (Table && Table->getType()->getStructNumElements() > MaxStoredLeaves) {
    auto *Source = new llvm::GlobalVariable(M, Table->getType(), true,
                                            llvm::GlobalValue::PrivateLinkage,
                                            Table, "elements");
    Source->setAlignment(llvm::Align(8));
    copyElements(T.Type, wordAddress(Object, 1), Source,
                 word(2 * std::ssize(T.Args)));
    return {Object};
  }
  for (auto [I, Arg] : llvm::enumerate(T.Args))
    setElement(T.Type, elementAddress(T.Type, Object, B.getInt64(2 * I)),
               emit(*Arg));
  return {Object};
}

} // namespace stillpoint::ml::core
