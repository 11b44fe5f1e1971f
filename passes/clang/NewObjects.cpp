// Turns STILL_NEW and STILL_NEW_ARRAY into the cheapest allocation that
// describes their type.
//
// C cannot pass a type, so <stillpoint/gc.h> passes the address of the second
// element of an imaginary array. The getelementptr that computes it names the
// type, until the optimiser has run.

#include "support/Calls.h"
#include "support/Layouts.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Runtime.h"
#include "support/Settings.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace stillpoint {
namespace {

/// A longer array is described as several shorter ones.
constexpr uint64_t LongestList = 256;
constexpr uint64_t LargestAlignment = 16;

/// Which words of a type may lead to objects.
struct Shape {
  uint64_t Bytes = 0;
  SmallVector<ReferenceRun> References = {};
  SmallVector<ReferenceRun> Ambiguous = {};
  SmallVector<std::pair<uint64_t, std::shared_ptr<Shape>>> Parts = {};
  /// These four take in the parts too.
  uint64_t ReferenceCount = 0;
  uint64_t ReferencesEnd = 0;
  bool HoldsAmbiguous = false;
  bool HoldsMisalignedPointer = false;
  /// Made on demand, and shared by all the places where this is a part.
  Constant *Layout = nullptr;

  uint64_t entries() const {
    return References.size() + Ambiguous.size() + Parts.size();
  }

  /// Whether still_alloc can describe it.
  bool hasReferencesFirst() const {
    return !HoldsAmbiguous && ReferenceCount * WordBytes == ReferencesEnd;
  }

  void add(const Shape &Member, uint64_t Offset) {
    for (const ReferenceRun &Word : Member.References)
      References.push_back({Word.Offset + Offset});
    for (const ReferenceRun &Word : Member.Ambiguous)
      Ambiguous.push_back({Word.Offset + Offset});
    for (const auto &[At, Part] : Member.Parts)
      Parts.emplace_back(At + Offset, Part);
    ReferenceCount += Member.ReferenceCount;
    if (Member.ReferenceCount != 0)
      ReferencesEnd = std::max(ReferencesEnd, Member.ReferencesEnd + Offset);
    HoldsAmbiguous |= Member.HoldsAmbiguous;
    HoldsMisalignedPointer |= Member.HoldsMisalignedPointer;
  }

  /// The same words, as a single entry.
  Shape asPart() const {
    Shape Whole = *this;
    Whole.References.clear();
    Whole.Ambiguous.clear();
    Whole.Parts = {{0, std::make_shared<Shape>(*this)}};
    return Whole;
  }

  /// An array of these. Its entries grow as the logarithm of \p Count.
  Shape repeated(uint64_t Count) const {
    Shape Array = {Bytes * Count};
    const uint64_t Each = std::max<uint64_t>(entries(), 1);
    const uint64_t PerGroup = std::max<uint64_t>(LongestList / Each, 2);
    if (entries() == 0) {
      Array.add(*this, 0);
    } else if (Count <= PerGroup) {
      for (uint64_t I = 0; I < Count; ++I)
        Array.add(*this, I * Bytes);
    } else {
      const uint64_t Rest = Count % PerGroup;
      Array.add(repeated(PerGroup).asPart().repeated(Count / PerGroup), 0);
      Array.add(repeated(Rest), (Count - Rest) * Bytes);
    }
    return Array;
  }
};

/// Finds the shape of one allocated type.
struct ShapeFinder {
  const DataLayout &DL;
  /// The types that have a member declared as uintptr_t or intptr_t.
  const SmallPtrSetImpl<Type *> &WithAddressIntegers;
  /// False if the allocated type is too loosely aligned to store a pointer.
  bool BytesAreStorage;
  bool IntegersAreStorage = false;

  /// The shape of a \p T that starts \p Skew bytes into a word. Its offsets
  /// count from the start of that word.
  Shape find(Type *T, uint64_t Skew) const {
    Shape Found = {DL.getTypeAllocSize(T)};
    if (T->isPointerTy())
      addPointer(Found, isReference(T), Skew);
    else if (isStorage(T))
      addStorage(Found, Skew);
    else if (auto *Struct = dyn_cast<StructType>(T))
      addMembers(Found, *Struct, Skew);
    else if (auto *Array = dyn_cast<ArrayType>(T))
      addElements(Found, *Array, Skew);
    Found.HoldsAmbiguous |= WithAddressIntegers.contains(T);
    return Found;
  }

private:
  /// Whether a program may keep an address in a \p T, whatever its type says.
  bool isStorage(Type *T) const {
    if (T->isStructTy())
      return isUnion(T);
    if (T->isIntegerTy())
      return IntegersAreStorage && T->getIntegerBitWidth() >= 8 * WordBytes;
    while (T->isArrayTy())
      T = T->getArrayElementType();
    return BytesAreStorage && T->isIntegerTy(8);
  }

  static void addPointer(Shape &Found, bool IsReference, uint64_t Skew) {
    Found.HoldsMisalignedPointer = Skew != 0;
    if (!IsReference)
      return addStorage(Found, Skew);
    Found.References.push_back({0});
    Found.ReferenceCount = 1;
    Found.ReferencesEnd = WordBytes;
  }

  static void addStorage(Shape &Found, uint64_t Skew) {
    const uint64_t Begin = alignTo(Skew, WordBytes);
    const uint64_t End = alignDown(Skew + Found.Bytes, WordBytes);
    Shape Word = {WordBytes};
    Word.Ambiguous.push_back({0});
    Word.HoldsAmbiguous = true;
    if (Begin < End)
      Found.add(Word.repeated((End - Begin) / WordBytes), Begin);
  }

  void addMembers(Shape &Found, StructType &Struct, uint64_t Skew) const {
    for (auto [Member, Offset] :
         zip(Struct.elements(),
             DL.getStructLayout(&Struct)->getMemberOffsets()))
      Found.add(find(Member, (Skew + Offset) % WordBytes),
                alignDown(Skew + Offset, WordBytes));
  }

  void addElements(Shape &Found, ArrayType &Array, uint64_t Skew) const {
    Type *Element = Array.getElementType();
    if (Array.getNumElements() == 1 ||
        DL.getTypeAllocSize(Element) % WordBytes == 0)
      return Found.add(find(Element, Skew).repeated(Array.getNumElements()), 0);
    // Each element has another skew, so no pointer in them can be aligned.
    Found.HoldsMisalignedPointer = find(Element, 1).HoldsMisalignedPointer;
  }
};

/// Replaces one call of still_new_marker.
class Allocator : RuntimeBuilder {
public:
  explicit Allocator(CallBase &Marker)
      : RuntimeBuilder(&Marker), Marker(Marker), Alignment(constantArgument(1)),
        Count(Marker.getArgOperand(2)),
        IsWrittenNatively(constantArgument(3) != 0) {}

  void replace(Type *T, const SmallPtrSetImpl<Type *> &WithAddressIntegers) {
    const DataLayout &DL = Marker.getDataLayout();
    // A short array of known length is as good as a struct.
    auto *Known = dyn_cast<ConstantInt>(Count);
    if (Known && Known->getValue().ule(LongestList) &&
        DL.getTypeAllocSize(T) * Known->getZExtValue() <= UINT32_MAX) {
      T = ArrayType::get(T, Known->getZExtValue());
      Count = nullptr;
    }
    ShapeFinder Finder = {DL, WithAddressIntegers, Alignment >= WordBytes};
    Shape Found = Finder.find(T, 0);
    // Such an object stays in place anyway, so caution costs little.
    if (Found.HoldsAmbiguous) {
      Finder.IntegersAreStorage = true;
      Found = Finder.find(T, 0);
    }
    if (Count && Found.Bytes % WordBytes != 0)
      Found.HoldsMisalignedPointer |= Finder.find(T, 1).HoldsMisalignedPointer;
    if (!isDescribable(Found))
      return;
    Value *Object = allocate(Found);
    Marker.replaceAllUsesWith(Object);
    Marker.eraseFromParent();
  }

private:
  uint64_t constantArgument(unsigned Index) const {
    return cast<ConstantInt>(Marker.getArgOperand(Index))->getZExtValue();
  }

  bool isDescribable(const Shape &Found) {
    if (Alignment > LargestAlignment)
      refuse(Marker, "this type is aligned to " + Twine(Alignment) +
                         " bytes, but objects are aligned to at most 16");
    else if (Found.Bytes > UINT32_MAX)
      refuse(Marker, "this type has 4 GiB or more; allocate its array with "
                     "STILL_NEW_ARRAY");
    else if (Found.HoldsMisalignedPointer)
      refuse(Marker,
             "this type has a pointer that is not at a multiple of 8 "
             "bytes, where the collector would miss it; do not pack it");
    else
      return true;
    return false;
  }

  Value *allocate(Shape &Found) {
    if (IsWrittenNatively && Found.HoldsAmbiguous)
      return emit(RuntimeFunction::still_alloc_untyped, total(Found.Bytes));
    const uint64_t RawBytes = Found.Bytes - Found.ReferencesEnd;
    const bool IsUniform = Found.ReferenceCount == 0 || RawBytes == 0;
    const unsigned Flags = Alignment > WordBytes ? STILL_LAYOUT_ALIGN_16 : 0;
    if (Flags == 0 && Found.hasReferencesFirst() && (!Count || IsUniform))
      return emit(RuntimeFunction::still_alloc,
                  {total(Found.ReferenceCount), total(RawBytes)});
    if (!Count)
      return emit(RuntimeFunction::still_alloc_object,
                  {layoutOf(Found, Flags), getInt64(0), getInt64(0)});
    // The length precedes the elements, which `starts` would not allow.
    if (Settings::of(module()).Encoding.Starts)
      return emit(RuntimeFunction::still_alloc_untyped, total(Found.Bytes));
    const uint64_t LengthBytes = std::max(Alignment, WordBytes);
    return offset(
        emit(RuntimeFunction::still_alloc_object,
             {arrayLayout(Found, LengthBytes, Flags), getInt64(0), Count}),
        LengthBytes);
  }

  /// \p Each for every element. An overflow gives a size that cannot be had.
  Value *total(uint64_t Each) {
    if (!Count || Each == 0)
      return getInt64(Each);
    if (Each == 1)
      return Count;
    return CreateMul(CreateBinaryIntrinsic(Intrinsic::umin, Count,
                                           getInt64(INT64_MAX / Each)),
                     getInt64(Each));
  }

  /// Calls \p Which in the marker's place, and moves to where its result is.
  Value *emit(RuntimeFunction Which, ArrayRef<Value *> Arguments) {
    auto *Invoke = dyn_cast<InvokeInst>(&Marker);
    if (!Invoke)
      return CreateCall(declare(Which), Arguments);
    BasicBlock *Next = Invoke->getNormalDest();
    assert(Next->getSinglePredecessor() && "the result has not been isolated");
    Value *Object =
        CreateInvoke(declare(Which), Next, Invoke->getUnwindDest(), Arguments);
    SetInsertPoint(Next->getFirstInsertionPt());
    return Object;
  }

  Constant *define(Constant *Layout) {
    return defineConstant(module(), Layout, "still.layout");
  }

  /// All the words of one layout are of one kind, so a shape with both kinds
  /// takes two.
  Constant *layoutOf(Shape &Found, unsigned Flags = 0) {
    if (Found.Layout)
      return Found.Layout;
    SmallVector<NestedLayout> Nested;
    for (const auto &[Offset, Part] : Found.Parts) {
      Nested.push_back({Offset, layoutOf(*Part)});
      Flags |= Part->HoldsAmbiguous ? STILL_LAYOUT_HOLDS_AMBIGUOUS : 0;
    }
    ArrayRef<ReferenceRun> Words = Found.References;
    if (!Found.Ambiguous.empty() && Words.empty()) {
      Words = Found.Ambiguous;
      Flags |= STILL_LAYOUT_AMBIGUOUS;
    } else if (!Found.Ambiguous.empty()) {
      Nested.push_back(
          {0, define(layoutValue(module(), Found.Bytes, Found.Ambiguous, {},
                                 STILL_LAYOUT_AMBIGUOUS))});
      Flags |= STILL_LAYOUT_HOLDS_AMBIGUOUS;
    }
    return Found.Layout =
               define(layoutValue(module(), Found.Bytes, Words, Nested, Flags));
  }

  Constant *arrayLayout(Shape &Element, uint64_t LengthBytes, uint64_t Flags) {
    if (Element.HoldsAmbiguous)
      Flags |= STILL_LAYOUT_HOLDS_AMBIGUOUS;
    Constant *Null = ConstantPointerNull::get(getPtrTy());
    return define(
        buildStruct(Context, sizeof(StillLayout),
                    {STILL_FIELD(StillLayout, size, LengthBytes),
                     STILL_FIELD(StillLayout, flags, Flags),
                     STILL_FIELD(StillLayout, ref_count, 0U),
                     STILL_FIELD(StillLayout, case_count, 0U),
                     STILL_FIELD(StillLayout, refs, Null),
                     STILL_FIELD(StillLayout, cases, Null),
                     STILL_FIELD(StillLayout, element, layoutOf(Element)),
                     STILL_FIELD(StillLayout, count_offset, 0U)}));
  }

  CallBase &Marker;
  const uint64_t Alignment;
  /// Null for a single value.
  Value *Count;
  const bool IsWrittenNatively;
};

} // namespace

static SmallVector<CallBase *> callsOfMarker(Module &M, StringRef Name) {
  SmallVector<CallBase *> Calls;
  if (Function *Marker = M.getFunction(Name))
    for (User *U : Marker->users())
      if (auto *Call = dyn_cast<CallBase>(U))
        Calls.push_back(Call);
  return Calls;
}

/// The type that is a marker's first argument, or null.
static Type *typePassedTo(const CallBase &Marker) {
  auto *Second = dyn_cast<GetElementPtrInst>(Marker.getArgOperand(0));
  return Second ? Second->getSourceElementType() : nullptr;
}

/// IR cannot tell uintptr_t from size_t, but __builtin_dump_struct passes the
/// type of each member as it was spelt.
static SmallPtrSet<Type *, 4> findTypesWithAddressIntegers(Module &M) {
  SmallPtrSet<Type *, 4> Types;
  for (CallBase *Member : callsOfMarker(M, "still_member_marker"))
    for (Value *Argument : Member->args())
      if (StringRef Text; Argument->getType()->isPointerTy() &&
                          getConstantStringInfo(Argument, Text) &&
                          Text.contains("intptr_t"))
        Types.insert(typePassedTo(*Member));
  return Types;
}

/// Lets the markers' scaffolding fold away, at every level of optimisation.
static bool revealConstants(Module &M) {
  SmallSetVector<Function *, 8> Changed;
  for (CallBase *Call : callsOfMarker(M, "still_opaque_marker")) {
    Changed.insert(Call->getFunction());
    Constant *Address = ConstantExpr::getIntToPtr(
        cast<Constant>(Call->getArgOperand(0)), Call->getType());
    replaceAndRecursivelySimplify(Call, Address);
    Call->eraseFromParent();
  }
  for (Function *F : Changed) {
    for (BasicBlock &Block : *F)
      ConstantFoldTerminator(&Block);
    EliminateUnreachableBlocks(*F);
  }
  return !Changed.empty();
}

bool ExpandNewObjectsPass::transform(Module &M, ModuleAnalysisManager &) {
  const auto WithAddressIntegers = findTypesWithAddressIntegers(M);
  SmallPtrSet<Function *, 8> Isolated;
  for (CallBase *Marker : callsOfMarker(M, "still_new_marker")) {
    if (Isolated.insert(Marker->getFunction()).second)
      isolateInvokeResults(*Marker->getFunction());
    if (Type *T = typePassedTo(*Marker))
      Allocator(*Marker).replace(T, WithAddressIntegers);
    else
      refuse(*Marker, "STILL_NEW was optimised before the plugin saw its type; "
                      "give the plugin to the compiler that reads the source");
  }
  return wasRefused(M) || revealConstants(M);
}

} // namespace stillpoint
