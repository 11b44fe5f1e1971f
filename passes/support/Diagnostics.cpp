#include "support/Diagnostics.h"
#include "support/Calls.h"
#include "support/Marks.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stillpoint {

static void report(Function &F, const Twine &Message,
                   const DiagnosticLocation &Where) {
  F.getParent()->getOrInsertNamedMetadata(metadata::Refused);
  // Clang prints the message alone, so it names the function itself.
  F.getContext().diagnose(DiagnosticInfoUnsupported(
      F, "stillpoint: in '" + F.getName() + "': " + Message, Where));
}

void refuse(Module &M, const Twine &Message) {
  M.getOrInsertNamedMetadata(metadata::Refused);
  M.getContext().emitError(M.getSourceFileName() + ": stillpoint: " + Message);
}

void refuse(Function &F, const Twine &Message) {
  report(F, Message, F.getSubprogram());
}

void refuse(Instruction &I, const Twine &Message) {
  if (I.getDebugLoc())
    report(*I.getFunction(), Message, I.getDebugLoc());
  else
    refuse(*I.getFunction(), Message);
}

void refuseAtFirstUse(GlobalVariable &Global, const Twine &Message) {
  SmallVector<User *> Users(Global.users());
  while (!Users.empty()) {
    User *U = Users.pop_back_val();
    if (auto *I = dyn_cast<Instruction>(U))
      return refuse(*I, Message);
    if (isa<ConstantExpr>(U))
      append_range(Users, U->users());
  }
  refuse(*Global.getParent(), Message);
}

bool wasRefused(const Module &M) {
  return M.getNamedMetadata(metadata::Refused) != nullptr;
}

/// Unoptimised code has names for its variables, and none for their values.
static Value *sourceVariable(Value &V) {
  auto *Load = dyn_cast<LoadInst>(
      isa<CastInst>(V) ? cast<CastInst>(V).getOperand(0) : &V);
  return Load ? dyn_cast<AllocaInst>(Load->getPointerOperand()) : nullptr;
}

std::string describe(Value &V) {
  std::string Text;
  raw_string_ostream OS(Text);
  auto *Call = dyn_cast<CallBase>(&V);
  if (!calleeName(&V).empty()) {
    OS << "the call of '" << calleeName(&V) << "'";
  } else if (Call) {
    OS << "an indirect call";
  } else {
    SmallVector<DbgVariableRecord *> Variables;
    for (Value *Candidate : {&V, sourceVariable(V)})
      if (Variables.empty() && Candidate && !isa<Constant>(Candidate))
        findDbgUsers(Candidate, Variables);
    OS << "'";
    if (!Variables.empty())
      OS << Variables.front()->getVariable()->getName();
    else if (V.hasName() || !isa<Instruction>(V))
      V.printAsOperand(OS, /*PrintType=*/false);
    else
      OS << StringRef(formatv("{0}", static_cast<const Value &>(V)).sstr<128>())
                .split(", !")
                .first.trim();
    OS << "'";
  }
  auto *I = dyn_cast<Instruction>(&V);
  if (I && I->getDebugLoc())
    OS << " (line " << I->getDebugLoc().getLine() << ")";
  return Text;
}

std::string describeValue(Value &V) {
  return (isa<CallBase>(V) ? "from " : "") + describe(V);
}

} // namespace stillpoint
