#include "check/Sites.h"
#include "support/Layouts.h"
#include "support/RuntimeFunctions.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"

using namespace llvm;

namespace stillpoint {

/// Sees through typedefs and qualifiers.
static const DIType *underlyingType(const DIType *T) {
  while (const auto *Derived = dyn_cast_or_null<DIDerivedType>(T)) {
    if (Derived->getTag() == dwarf::DW_TAG_pointer_type)
      break;
    T = Derived->getBaseType();
  }
  return T;
}

static StringRef nameOfPointee(const DIType *Pointer) {
  const auto *Derived =
      dyn_cast_or_null<DIDerivedType>(underlyingType(Pointer));
  const DIType *Pointee = Derived ? Derived->getBaseType() : nullptr;
  return Pointee ? Pointee->getName() : "";
}

static const DIVariable *declaredVariable(Value &Address) {
  if (const auto *Global = dyn_cast<GlobalVariable>(&Address)) {
    SmallVector<DIGlobalVariableExpression *, 1> Found;
    Global->getDebugInfo(Found);
    return Found.empty() ? nullptr : Found.front()->getVariable();
  }
  if (!isa<AllocaInst>(Address))
    return nullptr;
  // When it optimises, Clang turns most declarations into assignments.
  SmallVector<DbgVariableRecord *> Found =
      at::getDVRAssignmentMarkers(cast<AllocaInst>(&Address));
  append_range(Found, findDVRDeclares(&Address));
  return Found.empty() ? nullptr : Found.front()->getVariable();
}

SiteBuilder::SiteBuilder(Module &M) : M(M) {
  DebugInfoFinder Finder;
  Finder.processModule(M);
  for (const DIType *T : Finder.types())
    if (const auto *Struct =
            dyn_cast_or_null<DICompositeType>(underlyingType(T));
        Struct && (Struct == T || Struct->getName().empty()))
      Structs[T->getName().split('<').first].push_back(Struct);
}

std::string SiteBuilder::nameOfField(StructType &Struct, unsigned Index) const {
  // Clang writes "class.space::Name.2".
  StringRef Name = Struct.hasName() ? Struct.getName() : "";
  if (Name.consume_front("struct.") || Name.consume_front("class."))
    Name = Name.substr(Name.rfind(':') + 1).split('.').first;
  const StructLayout *Layout = M.getDataLayout().getStructLayout(&Struct);
  for (const DICompositeType *Declared : Structs.lookup(Name))
    for (const DINode *Element : Declared->getElements())
      if (const auto *Member = dyn_cast<DIDerivedType>(Element);
          Member && Member->getTag() == dwarf::DW_TAG_member &&
          !Member->isStaticMember() &&
          Declared->getSizeInBits() == Layout->getSizeInBits() &&
          Member->getOffsetInBits() == Layout->getElementOffsetInBits(Index))
        return (Name + "." + Member->getName()).str();
  return Name.empty() ? "" : (Name + "." + Twine(Index)).str();
}

std::string SiteBuilder::nameOfPlace(Value &Address) const {
  Value *Base = &Address;
  while (auto *Step = dyn_cast<GEPOperator>(Base)) {
    std::string Innermost;
    for (auto At = gep_type_begin(Step); At != gep_type_end(Step); ++At)
      if (StructType *Struct = At.getStructTypeOrNull())
        Innermost = nameOfField(
            *Struct, cast<ConstantInt>(At.getOperand())->getZExtValue());
    if (!Innermost.empty())
      return Innermost;
    Base = Step->getPointerOperand();
  }
  if (const DIVariable *Variable = declaredVariable(*Base))
    return Variable->getName().str();
  return isa<GlobalVariable>(Base) ? demangle(Base->getName()) : "";
}

std::string SiteBuilder::nameOfType(CallBase &Allocation) {
  for (User *U : Allocation.users()) {
    const DIType *Pointer = nullptr;
    if (auto *Store = dyn_cast<StoreInst>(U)) {
      if (const DIVariable *Variable =
              declaredVariable(*Store->getPointerOperand()))
        Pointer = Variable->getType();
    } else if (const DISubprogram *F =
                   Allocation.getFunction()->getSubprogram();
               F && isa<ReturnInst>(U) && F->getType() &&
               F->getType()->getTypeArray().size() != 0) {
      Pointer = F->getType()->getTypeArray()[0];
    }
    if (StringRef Name = nameOfPointee(Pointer); !Name.empty())
      return Name.str();
  }
  // Failing that, its layout's name will say much the same.
  const auto *Layout = dyn_cast<GlobalVariable>(Allocation.getArgOperand(0));
  return Layout && !Layout->hasPrivateLinkage() ? demangle(Layout->getName())
                                                : "";
}

std::string SiteBuilder::nameOfFunction(const Function &F) {
  return F.getSubprogram() ? F.getSubprogram()->getName().str()
                           : demangle(F.getName());
}

Constant *SiteBuilder::text(StringRef Text) {
  Constant *&Known = Texts[Text];
  if (!Known)
    Known = defineConstant(
        M, ConstantDataArray::getString(M.getContext(), Text), "still.text");
  return Known;
}

Constant *SiteBuilder::define(const Function &F, const DILocation *Where,
                              StillSiteKind Kind, StringRef Subject) {
  StringRef File = M.getSourceFileName();
  std::string Function = nameOfFunction(F);
  uint64_t Line = 0;
  if (Where) {
    File = Where->getFilename();
    Function = Where->getScope()->getSubprogram()->getName();
    Line = Where->getLine();
  } else if (const DISubprogram *Whole = F.getSubprogram()) {
    File = Whole->getFilename();
    Line = Whole->getLine();
  }
  Constant *Site = buildStruct(
      M.getContext(), sizeof(StillSite),
      {STILL_FIELD(StillSite, file, text(File)),
       STILL_FIELD(StillSite, function, text(Function)),
       STILL_FIELD(StillSite, subject, text(Subject)),
       STILL_FIELD(StillSite, line, Line),
       STILL_FIELD(StillSite, kind, uint64_t{Kind}),
       STILL_FIELD(StillSite, unused, 0U), STILL_FIELD(StillSite, number, 0U)});
  auto *Global =
      new GlobalVariable(M, Site->getType(), /*isConstant=*/false,
                         GlobalValue::PrivateLinkage, Site, "still.site");
  Global->setAlignment(Align::Of<StillSite>());
  return Global;
}

Constant *SiteBuilder::at(const Instruction &I, StillSiteKind Kind,
                          StringRef Subject) {
  return define(*I.getFunction(), I.getDebugLoc(), Kind, Subject);
}

Constant *SiteBuilder::atEntry(const Function &F, StillSiteKind Kind) {
  return define(F, nullptr, Kind, "");
}

} // namespace stillpoint
