// Where a store's target is in plain sight, it must be a place that the
// collector scans if and only if the value is a reference.

#include "Passes.h"
#include "prepare/Steps.h"
#include "support/Allocation.h"
#include "support/Calls.h"
#include "support/Diagnostics.h"
#include "support/Marks.h"
#include "support/Places.h"
#include "support/Settings.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace stillpoint {
namespace {

class StoreChecker {
public:
  explicit StoreChecker(Module &M)
      : DL(M.getDataLayout()), Chosen(Settings::of(M)),
        RegistersRoots(any_of(
            ArrayRef<StringRef>{"still_add_roots", "still_add_ambiguous_roots",
                                "still_add_scanner"},
            [&](StringRef Name) { return M.getFunction(Name); })) {}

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
    Value *Written = writtenValue(I);
    if (!Written || isa<Constant>(Written) ||
        (Written->getType()->isVectorTy() &&
         !holdsReferences(Written->getType())))
      return;
    Place Target = resolve(accessedAddress(I));
    std::optional<bool> IsScanned = isScanned(Target);
    if (holdsReferences(Written->getType()))
      checkReference(I, *Written, Target, IsScanned);
    else if (IsScanned == true && !Chosen.Encoding.hasImmediates())
      refuse(I, describe(*Written) + " is no reference, but is stored where " +
                    describe(*Target.Object) +
                    " has one; give a union a StillLayout with cases");
  }

private:
  void checkReference(Instruction &I, Value &Written, Place Target,
                      std::optional<bool> IsScanned) {
    if (Target.Offset && *Target.Offset % WordBytes != 0 &&
        (isa<AllocaInst, GlobalVariable>(Target.Object) ||
         Allocation::match(Target.Object)))
      refuse(I, describe(Written) + " is stored at a misaligned offset in " +
                    describe(*Target.Object) +
                    "; keep references at multiples of 8 bytes");
    else if (IsScanned == false)
      refuse(I, "the reference " + describe(Written) + " is stored where " +
                    describe(*Target.Object) +
                    " has raw data, which the collector does not scan; " +
                    wayOut(*Target.Object));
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
    return !RegistersRoots && !Chosen.isTablesOnly() &&
           is_contained({"malloc", "calloc", "realloc", "aligned_alloc",
                         "_Znwm", "_Znam", "_Znwy", "_Znay"},
                        calleeName(V));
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

  const DataLayout &DL;
  Settings Chosen;
  bool RegistersRoots;
  DenseMap<AllocaInst *, Value *> SoleValues;
};

} // namespace

bool RecheckStoresPass::transform(Function &F, FunctionAnalysisManager &) {
  StoreChecker Checker(*F.getParent());
  for (Instruction &I : instructions(F))
    Checker.checkAfterOptimization(I);
  return false;
}

void checkStores(Function &F) {
  StoreChecker Checker(*F.getParent());
  for (Instruction &I : instructions(F))
    Checker.check(I);
}

} // namespace stillpoint
