// C cannot write LLVM attributes, so <stillpoint/gc.h> uses marker variables
// and annotations.

#include "support/Diagnostics.h"
#include "support/Marks.h"
#include "support/Passes.h"
#include "support/References.h"
#include "support/Settings.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stillpoint {

static StringRef textOf(const Value *Pointer) {
  StringRef Text;
  getConstantStringInfo(Pointer, Text);
  return Text;
}

static void eraseMarker(GlobalVariable &Marker) {
  removeFromUsedLists(*Marker.getParent(),
                      [&](Constant *Used) { return Used == &Marker; });
  Marker.removeDeadConstantUsers();
  if (Marker.use_empty())
    Marker.eraseFromParent();
}

/// Mach-O names that come from asm labels carry a prefix.
static GlobalVariable *findMarker(Module &M, StringRef Name) {
  GlobalVariable *Marker = M.getNamedGlobal(Name);
  return Marker ? Marker : M.getNamedGlobal(("\01" + Name).str());
}

static MDNode *layoutMark(Value *Arguments) {
  auto *List = dyn_cast<GlobalVariable>(Arguments);
  return List
             ? MDNode::get(List->getContext(),
                           ConstantAsMetadata::get(
                               List->getInitializer()->getAggregateElement(0U)))
             : nullptr;
}

static constexpr unsigned AnnotationArguments = 4;

static bool applyAnnotation(Constant &Entry) {
  Value *Target = Entry.getOperand(0)->stripPointerCasts();
  StringRef Text = textOf(Entry.getOperand(1));
  if (auto *F = dyn_cast<Function>(Target);
      F && is_contained(
               {attribute::Leaf, attribute::Cooperative, attribute::Managed},
               Text)) {
    F->addFnAttr(Text);
    return true;
  }
  auto *Global = dyn_cast<GlobalVariable>(Target);
  if (!Global || Text != metadata::Layout)
    return false;
  Global->setMetadata(Text, layoutMark(Entry.getOperand(AnnotationArguments)));
  return true;
}

static void readGlobalAnnotations(Module &M) {
  GlobalVariable *List = M.getNamedGlobal("llvm.global.annotations");
  if (!List || !List->hasInitializer())
    return;
  SmallVector<Constant *> Others;
  for (Value *Entry : List->getInitializer()->operand_values())
    if (!applyAnnotation(*cast<Constant>(Entry)))
      Others.push_back(cast<Constant>(Entry));
  if (Others.empty())
    List->eraseFromParent();
  else
    List->replaceInitializer(ConstantArray::get(
        ArrayType::get(Others.front()->getType(), Others.size()), Others));
  for (Function &F : M)
    F.removeDeadConstantUsers();
}

static void readLocalAnnotations(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Note = dyn_cast<IntrinsicInst>(&I);
        Note && Note->getIntrinsicID() == Intrinsic::var_annotation &&
        textOf(Note->getArgOperand(1)) == metadata::Layout) {
      if (auto *Variable = dyn_cast<AllocaInst>(Note->getArgOperand(0)))
        Variable->setMetadata(metadata::Layout, layoutMark(Note->getArgOperand(
                                                    AnnotationArguments)));
      Note->eraseFromParent();
    }
}

/// Native code, and the runtime itself, may use the same inline functions and
/// templates, and the linker must not give them a managed copy. A function
/// whose address matters has to stay one function.
static void keepOwnCopy(Function &F) {
  if (!F.hasLinkOnceODRLinkage() ||
      (F.hasAddressTaken() && !F.hasGlobalUnnamedAddr()))
    return;
  F.setLinkage(GlobalValue::InternalLinkage);
  F.setComdat(nullptr);
}

/// Where a reference is caught by value, Clang makes a bitcast that is invalid.
static void mendCaughtReferences(Function &F) {
  if (F.hasPersonalityFn())
    for (Instruction &I : make_early_inc_range(instructions(F)))
      if (isa<BitCastInst>(I) && isReference(&I) &&
          isRawPointer(I.getOperand(0)))
        ReplaceInstWithInst(
            &I, new AddrSpaceCastInst(I.getOperand(0), I.getType()));
}

bool ReadCMarkersPass::transform(Module &M, ModuleAnalysisManager &) {
  GlobalVariable *Marker =
      findMarker(M, "still_compile_this_file_with_the_plugin");
  if (!Marker)
    return false;
  for (User *Holder : to_vector(Marker->users()))
    if (auto *Global = dyn_cast<GlobalVariable>(Holder))
      eraseMarker(*Global);
  eraseMarker(*Marker);

  StringRef Encoding = "plain";
  if (GlobalVariable *Declared = findMarker(M, "still_encoding")) {
    Encoding = textOf(Declared);
    eraseMarker(*Declared);
  }
  if (!M.getModuleFlag(EncodingFlag))
    M.addModuleFlag(Module::Error, EncodingFlag,
                    MDString::get(M.getContext(), Encoding));

  readGlobalAnnotations(M);
  // The loader calls a resolver before there is any thread state.
  auto IsResolver = [](const Function &F) {
    return any_of(F.users(), IsaPred<GlobalIFunc>);
  };
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && !IsResolver(F)) {
      F.setGC(StrategyName.str());
      F.addFnAttr(attribute::FromC);
      F.removeFnAttr(attribute::Cooperative);
      readLocalAnnotations(F);
      keepOwnCopy(F);
      mendCaughtReferences(F);
    }
  return true;
}

} // namespace stillpoint
