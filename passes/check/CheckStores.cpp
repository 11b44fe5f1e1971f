// Where a store's target is in plain sight, it must be a place that the
// collector scans if and only if the value is a reference.

#include "analysis/Origins.h"
#include "analysis/Places.h"
#include "check/Checks.h"
#include "prepare/Libraries.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/Library.h"
#include "support/Marks.h"
#include "support/Passes.h"
#include "support/Settings.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {
namespace {

class StoreChecker {
public:
  explicit StoreChecker(Module &M)
      : M(M), DL(M.getDataLayout()), Chosen(Settings::of(M)),
        RegistersRoots(registersRoots(M)) {}

  /// Inlining shows more of these, such as the buffer of a std::vector.
  void checkAfterOptimization(Instruction &I) {
    Value *Written = writtenValue(I);
    if (!Written || isa<Constant>(Written) ||
        !holdsReferences(Written->getType()) ||
        !isRawPointer(accessedAddress(I)))
      return;
    SmallVector<const Value *> Targets;
    getUnderlyingObjects(accessedAddress(I), Targets);
    const auto *Found =
        find_if(Targets, [&](const Value *V) { return isUnscannedMemory(V); });
    if (Found != Targets.end())
      checkReference(I, *Written, {const_cast<Value *>(*Found), {}}, false);
  }

  void check(Instruction &I) {
    // A C++ name spells out its template's arguments.
    if (StringRef Name = I.getFunction()->getName();
        Name.contains("allocator") && Name.contains("U3AS1") &&
        isUnscannedMemory(&I))
      refuse(I, "a container keeps references in memory that the collector "
                "does not scan; keep handles in it, or use still_alloc");
    if (auto *Copy = dyn_cast<MemTransferInst>(&I);
        Copy && isa<ConstantInt>(Copy->getLength()) &&
        isRawPointer(Copy->getRawDest()) &&
        !isa<AllocaInst>(objectOf(Copy->getRawDest())))
      Copies.push_back(Copy);
    Value *Written = writtenValue(I);
    if (!Written || isa<Constant>(Written) || I.hasMetadata(metadata::Union) ||
        (Written->getType()->isVectorTy() &&
         !holdsReferences(Written->getType())))
      return;
    Place Target = resolve(accessedAddress(I));
    std::optional<bool> IsScanned = isScanned(Target);
    if (holdsReferences(Written->getType())) {
      checkReference(I, *Written, Target, IsScanned);
      if (!IsScanned && isRawPointer(accessedAddress(I)) &&
          !isa<AllocaInst, GlobalVariable>(Target.Object))
        Distant.emplace_back(&I, accessedAddress(I));
    } else if (IsScanned == true && !Chosen.Encoding.hasImmediates()) {
      refuse(I, describe(*Written) + " is no reference, but is stored where " +
                    describe(*Target.Object) + " has one; " +
                    (isRawPointer(Written)
                         ? "cast it to a reference"
                         : "give a union a StillLayout with cases, or declare "
                           "a value encoding if it is a tagged integer"));
    }
  }

  /// Follows the stores whose targets were not in their function's sight.
  void checkDistantStores() {
    Origins Sources(M);
    findCopiesOfReferences(Sources);
    auto IsUnscanned = [&](Origin From) {
      return isScanned({From.Object, std::nullopt}) == false;
    };
    if (none_of(Sources.of(to_vector(make_second_range(Distant))), IsUnscanned))
      return;
    // Each search may take in the whole module.
    constexpr size_t MaxSearches = 1000;
    for (auto [Write, Address] : ArrayRef(Distant).take_front(MaxSearches)) {
      SmallVector<Origin> From = Sources.of(Address);
      // A branch or another struct's field may be what keeps the two apart.
      bool IsCertain = all_of(From, IsUnscanned);
      const auto *Found = find_if(From, [&](Origin O) {
        return IsUnscanned(O) &&
               (IsCertain ||
                (!O.IsShared && Write->getParent()->isEntryBlock()));
      });
      if (Found != From.end())
        return refuseUnscanned(*Write, *Found->Object);
    }
  }

private:
  /// The size of the variable \p From, if it holds references.
  std::optional<uint64_t> bytesWithReferences(Origin From) const {
    auto *Variable = dyn_cast<AllocaInst>(From.Object);
    Type *T = Variable ? Variable->getAllocatedType() : nullptr;
    if (!T || From.IsShared || T->isScalableTy() || !holdsReferences(T))
      return std::nullopt;
    return DL.getTypeAllocSize(T);
  }

  void findCopiesOfReferences(Origins &Sources) {
    SmallDenseSet<uint64_t> Sizes;
    for (Origin From :
         Sources.of(map_to_vector(Copies, [](MemTransferInst *Copy) {
           return Copy->getRawSource();
         })))
      if (std::optional<uint64_t> Bytes = bytesWithReferences(From))
        Sizes.insert(*Bytes);
    for (MemTransferInst *Copy : Copies) {
      uint64_t Length =
          cast<ConstantInt>(Copy->getLength())->getLimitedValue(UINT32_MAX);
      if (Sizes.contains(Length) &&
          any_of(Sources.of(Copy->getRawSource()), [&](Origin From) {
            return bytesWithReferences(From) == Length;
          }))
        Distant.emplace_back(Copy, Copy->getRawDest());
    }
  }

  void refuseUnscanned(Instruction &Write, Value &Object) const {
    Value *Written = writtenValue(Write);
    auto *Made = dyn_cast<Instruction>(&Object);
    refuse(Write,
           (Written ? "the reference " + describeValue(*Written)
                    : "a reference in " +
                          describe(*objectOf(Write.getOperand(1)))) +
               " is stored where " + describe(Object) +
               (Made && Made->getFunction() != Write.getFunction()
                    ? " in '" + Made->getFunction()->getName().str() + "'"
                    : "") +
               " has raw data, which the collector does not scan; " +
               wayOut(Object));
  }

  void checkReference(Instruction &I, Value &Written, Place Target,
                      std::optional<bool> IsScanned) {
    if (Target.Offset && *Target.Offset % WordBytes != 0 &&
        (isa<AllocaInst, GlobalVariable>(Target.Object) ||
         Allocation::match(Target.Object)))
      refuse(I, describe(Written) + " is stored at a misaligned offset in " +
                    describe(*Target.Object) +
                    "; keep references at multiples of 8 bytes");
    else if (IsScanned == false)
      refuseUnscanned(I, *Target.Object);
  }

  static StringRef wayOut(Value &Object) {
    if (isa<GlobalVariable>(Object))
      return "declare it with the reference's type, or give a union a "
             "StillLayout with cases";
    return Allocation::match(&Object)
               ? "count it among the object's references"
               : "allocate with still_alloc, or register the memory with "
                 "still_add_roots";
  }

  bool isUnscannedMemory(const Value *V) const {
    if (RegistersRoots || Chosen.isTablesOnly() || !isRawPointer(V))
      return false;
    StringRef Name = calleeName(V);
    if (Name == "__cxa_allocate_exception")
      return Chosen.Heap == Collector::Boehm ||
             !throwOf(*cast<CallBase>(const_cast<Value *>(V)));
    // Each operator new but the one that is given its memory.
    if (Name.starts_with("_Znw") || Name.starts_with("_Zna"))
      return !Name.ends_with("Pv");
    return is_contained({"malloc", "calloc", "realloc", "reallocarray",
                         "aligned_alloc", "mmap"},
                        Name);
  }

  /// Sees through variables that are assigned once.
  Place resolve(Value *Pointer) {
    Place Found = Place::of(Pointer, DL);
    auto *Load = dyn_cast<LoadInst>(Found.Object);
    auto *Variable =
        Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
    Value *Assigned = Variable ? soleValue(*Variable) : nullptr;
    if (!Assigned)
      return Found;
    Place Inner = Place::of(Assigned, DL);
    return {Inner.Object, Found.Offset && Inner.Offset
                              ? std::optional(*Found.Offset + *Inner.Offset)
                              : std::nullopt};
  }

  Value *soleValue(AllocaInst &Variable) {
    auto [Entry, IsNew] = SoleValues.try_emplace(&Variable);
    if (IsNew && isAllocaPromotable(&Variable))
      if (auto *Store =
              find_singleton<StoreInst>(Variable.users(), [](User *U, bool) {
                return dyn_cast<StoreInst>(U);
              }))
        Entry->second = Store->getValueOperand();
    return Entry->second;
  }

  std::optional<bool> isScanned(Place Target) const {
    if (Chosen.isTablesOnly())
      return std::nullopt;
    if (std::optional<Allocation> Object = Allocation::match(Target.Object))
      return Object->isReferenceAt(Target.Offset);
    if (auto *Global = dyn_cast<GlobalVariable>(Target.Object)) {
      Type *T = Global->getValueType();
      if (Global->hasMetadata(metadata::Layout) || Global->isDeclaration())
        return std::nullopt;
      if (!holdsReferences(T))
        return RegistersRoots ? std::nullopt : std::optional(false);
      if (!Target.Offset)
        return std::nullopt;
      return any_of(referenceRuns(T, DL), [&](const ReferenceRun &Run) {
        return Run.overlaps(*Target.Offset, 1);
      });
    }
    if (isUnscannedMemory(Target.Object))
      return false;
    return std::nullopt;
  }

  Module &M;
  const DataLayout &DL;
  Settings Chosen;
  bool RegistersRoots;
  DenseMap<AllocaInst *, Value *> SoleValues;
  SmallVector<std::pair<Instruction *, Value *>> Distant;
  SmallVector<MemTransferInst *> Copies;
};

} // namespace

bool RecheckStoresPass::transform(Function &F, FunctionAnalysisManager &) {
  StoreChecker Checker(*F.getParent());
  for (Instruction &I : instructions(F))
    Checker.checkAfterOptimization(I);
  return false;
}

void checkStores(Module &M) {
  StoreChecker Checker(M);
  for (Function *F : freshFunctions(M))
    for (Instruction &I : instructions(*F))
      Checker.check(I);
  if (!wasRefused(M))
    Checker.checkDistantStores();
}

} // namespace stillpoint
