#include "lower/HeapBuilder.h"
#include "analysis/Places.h"
#include "support/Calls.h"
#include "support/Marks.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stillpoint {

/// Whatever reads or copies an address in pieces handles this byte of it, which
/// is much the same throughout the heap.
static constexpr uint64_t TopByteOfAddress = 5;

Value *HeapBuilder::asWord(Value *V) {
  return CreateBitOrPointerCast(V, V->getType()->getWithNewType(getInt64Ty()));
}

Value *HeapBuilder::untag(Value *Word) {
  constexpr uint64_t BelowNanBox = (uint64_t{1} << 48) - 1;
  Word = asWord(Word);
  return Settings::of(module()).Encoding.Kind == STILL_ENCODING_NAN_BOX
             ? CreateAnd(Word, BelowNanBox)
             : Word;
}

/// A word of StillHeap, in each lane if \p Like is a vector type.
Value *HeapBuilder::heap(uint64_t Field, Type *Like) {
  Type *Words = ArrayType::get(getInt64Ty(), sizeof(StillHeap) / WordBytes);
  LoadInst *Load =
      CreateLoad(getInt64Ty(), offset(variable("still_heap", Words), Field));
  Load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(Context, {}));
  auto *Vector = dyn_cast_or_null<VectorType>(Like);
  return Vector ? CreateVectorSplat(Vector->getElementCount(), Load) : Load;
}

Value *HeapBuilder::heapOffset(Value *Address) {
  return CreateSub(asWord(Address),
                   heap(offsetof(StillHeap, base), Address->getType()));
}

Value *HeapBuilder::isInHeap(Value *Address) {
  return CreateICmpULT(heapOffset(Address),
                       heap(offsetof(StillHeap, size), Address->getType()));
}

Value *HeapBuilder::mayBeTopOfAddress(Value *Byte) {
  auto TopOf = [&](Value *Address) {
    Value *Top =
        CreateTrunc(CreateLShr(Address, TopByteOfAddress * 8), getInt8Ty());
    auto *Vector = dyn_cast<VectorType>(Byte->getType());
    return Vector ? CreateVectorSplat(Vector->getElementCount(), Top) : Top;
  };
  Value *Base = heap(offsetof(StillHeap, base));
  Value *Lowest = TopOf(Base);
  Value *Highest = TopOf(CreateAdd(Base, heap(offsetof(StillHeap, size))));
  return CreateICmpULE(CreateSub(Byte, Lowest), CreateSub(Highest, Lowest));
}

Value *HeapBuilder::lanesMayHoldAddress(Value *Part) {
  Type *T = Part->getType();
  if (T->isPtrOrPtrVectorTy())
    return T->getPointerAddressSpace() <= ReferenceAddressSpace
               ? refersToHeap(Part)
               : nullptr;
  const unsigned Bits = T->getScalarSizeInBits();
  if (!T->isIntOrIntVectorTy() || T->isScalableTy() || !isPowerOf2_32(Bits) ||
      Bits < 8)
    return nullptr;
  if (Bits > 64)
    Part = CreateBitCast(
        Part,
        FixedVectorType::get(getInt64Ty(), T->getPrimitiveSizeInBits() / 64));
  if (Bits >= 64)
    return refersToHeap(Part);
  if (const uint64_t Shift = TopByteOfAddress * 8 % Bits)
    Part = CreateLShr(Part, Shift);
  return mayBeTopOfAddress(CreateTrunc(Part, T->getWithNewBitWidth(8)));
}

Value *HeapBuilder::mayHoldAddress(Value *Part) {
  Value *Lanes = lanesMayHoldAddress(Part);
  return Lanes && Lanes->getType()->isVectorTy() ? CreateOrReduce(Lanes)
                                                 : Lanes;
}

SmallVector<uint64_t> HeapBuilder::offsetsInEachWord(Type *T,
                                                     const DataLayout &DL) {
  const uint64_t Bytes = DL.getTypeStoreSize(T);
  SmallVector<uint64_t> Offsets;
  for (uint64_t At = 0; At < Bytes; At += WordBytes)
    Offsets.push_back(At);
  // A vector of pieces need not start where a word does.
  if (T->isVectorTy() && isPieceOfWord(T))
    Offsets.push_back(Bytes - 1);
  return Offsets;
}

Value *HeapBuilder::loadRelaxed(uint64_t ArrayField, Value *Index) {
  LoadInst *Load = CreateLoad(
      getInt64Ty(),
      CreateGEP(getInt64Ty(), CreateIntToPtr(heap(ArrayField), getPtrTy()),
                Index));
  Load->setAtomic(AtomicOrdering::Monotonic);
  return Load;
}

/// \p Offset is from the start of the heap, and within it.
Value *HeapBuilder::lacksBit(uint64_t MapField, Value *Offset) {
  constexpr uint64_t BitsPerWord = 64;
  Value *Index = CreateLShr(Offset, Log2_64(WordBytes));
  Value *Bits = loadRelaxed(
      MapField, CreateLShr(Offset, Log2_64(WordBytes * BitsPerWord)));
  return CreateIsNull(CreateAnd(
      Bits, CreateShl(getInt64(1), CreateAnd(Index, BitsPerWord - 1))));
}

void HeapBuilder::expose(Value *Word) {
  Value *Address = untag(Word);
  Value *Offset = heapOffset(Address);
  Instruction *Join = beginMaybe(
      CreateICmpULT(Offset, heap(offsetof(StillHeap, size))), "expose");
  beginRarely(lacksBit(offsetof(StillHeap, exposed), Offset), "expose.first");
  callDirectly(RuntimeFunction::still_expose_stub, Address);
  SetInsertPoint(Join);
}

void HeapBuilder::logReference(Value *Slot, Value *Stored, bool MayBeForeign) {
  Value *Address = asWord(Slot);
  Value *Offset = heapOffset(Address);
  Instruction *Join = beginUsually(
      CreateICmpULT(Offset, heap(offsetof(StillHeap, size))), "barrier");
  BasicBlock *Test = GetInsertBlock()->getSinglePredecessor();
  beginRarely(lacksBit(offsetof(StillHeap, logged), Offset), "log");
  callDirectly(RuntimeFunction::still_log_stub, {Address, Stored});
  if (MayBeForeign) {
    SetInsertPoint(
        SplitEdge(Test, Join->getParent(), nullptr, nullptr, nullptr, "foreign")
            ->getTerminator());
    SetCurrentDebugLocation(Join->getDebugLoc());
    noteSlot(Address);
  }
  SetInsertPoint(Join);
}

void HeapBuilder::defineNoteSlot(Function &F) {
  F.setCallingConv(CallingConv::PreserveMost);
  F.addFnAttr(attribute::Leaf);
  F.addFnAttr(attribute::Prepared);
  F.addFnAttr(Attribute::NoInline);
  F.setDoesNotThrow();
  SetInsertPoint(
      ReturnInst::Create(Context, BasicBlock::Create(Context, "", &F)));
  // A thread that reads the address must find its object's header and fields.
  if (!target().StoresAreOrdered)
    CreateFence(AtomicOrdering::Release);
  Value *Slot = F.getArg(0);
  Value *Offset = heapOffset(Slot);
  Instruction *Inside = nullptr;
  Instruction *Outside = nullptr;
  SplitBlockAndInsertIfThenElse(
      CreateICmpULT(Offset, heap(offsetof(StillHeap, size))), GetInsertPoint(),
      &Inside, &Outside);
  SetInsertPoint(Inside);
  beginRarely(lacksBit(offsetof(StillHeap, logged), Offset), "log");
  callDirectly(RuntimeFunction::still_log_word_stub, Slot);
  SetInsertPoint(Outside);
  Value *Card = CreateLShr(Slot, STILL_CARD_SHIFT);
  beginRarely(CreateICmpNE(loadRelaxed(offsetof(StillHeap, cards),
                                       CreateAnd(Card, STILL_RECENT_CARDS - 1)),
                           Card),
              "card");
  callDirectly(RuntimeFunction::still_card_stub, Slot);
}

// Any store through a raw pointer may need this, so it is out of line.
void HeapBuilder::noteSlot(Value *Slot) {
  constexpr StringLiteral Name = "still.note";
  Function *Note = module().getFunction(Name);
  if (!Note) {
    Note = createFunction(
        module(), FunctionType::get(getVoidTy(), getInt64Ty(), false), Name);
    HeapBuilder(Context).defineNoteSlot(*Note);
  }
  CreateCall(Note, asWord(Slot))->setCallingConv(CallingConv::PreserveMost);
}

} // namespace stillpoint
