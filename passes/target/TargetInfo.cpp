#include "target/TargetInfo.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stillpoint {

const TargetInfo *TargetInfo::find(const Triple &Target) {
  // The table's sections follow the format, and the frames the system.
  if (Target.isOSWindows() != Target.isOSBinFormatCOFF())
    return nullptr;
  for (auto *Find : {findX86Target, findAArch64Target})
    if (const TargetInfo *Found = Find(Target))
      return Found;
  return nullptr;
}

StringRef TargetInfo::describeAll() {
  return "x86-64 (ELF, Mach-O or Windows COFF) or AArch64 (ELF or Mach-O)";
}

const TargetInfo &TargetInfo::of(const Module &M) {
  const TargetInfo *Found = find(M.getTargetTriple());
  // Only a pass that is run alone, by name, can meet such a module.
  if (!Found)
    reportFatalUsageError("stillpoint: run stillpoint-adopt first");
  return *Found;
}

std::optional<unsigned> TargetInfo::numberOf(StringRef Name) const {
  for (auto [Alias, Usual] : RegisterAliases)
    if (Name == Alias)
      Name = Usual;
  for (auto [Number, Known] : enumerate(Registers->Names))
    if (Name.equals_insensitive(Known))
      return Number;
  return std::nullopt;
}

bool TargetInfo::supports(CallingConv::ID Convention) const {
  return is_contained({CallingConv::C, CallingConv::Fast, CallingConv::Tail},
                      Convention) ||
         is_contained(Conventions, Convention);
}

static bool isWithin(RegisterCount Used, RegisterCount Limit) {
  return Used.Integers <= Limit.Integers && Used.Floats <= Limit.Floats;
}

bool TargetInfo::fitsArguments(RegisterCount Used) const {
  return SharedArguments != 0 ? Used.Integers + Used.Floats <= SharedArguments
                              : isWithin(Used, Arguments);
}

bool TargetInfo::fitsResults(RegisterCount Used) const {
  return isWithin(Used, Results);
}

Value *readRegister(IRBuilderBase &B, StringRef Name) {
  LLVMContext &Context = B.getContext();
  return B.CreateIntrinsic(
      Intrinsic::read_volatile_register, B.getInt64Ty(),
      MetadataAsValue::get(Context,
                           MDNode::get(Context, MDString::get(Context, Name))));
}

} // namespace stillpoint
