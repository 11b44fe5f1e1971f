#include "emit/Emit.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SaveAndRestore.h"

namespace stillpoint::ml::core {

using llvm::BasicBlock;

/// Up to this many closures, a call tests for each, so that LLVM may inline.
constexpr size_t MaxDirectClosures = 3;

Emitter::Emitter(TypeTable &Types, const Program &P, llvm::Module &M,
                 bool DebugInfo)
    : Types(Types), P(P), M(M), Shapes(Types, P.Parallel), B(M.getContext()),
      Word(B.getInt64Ty()), Ref(B.getPtrTy(1)) {
  M.addModuleFlag(llvm::Module::Error, "stillpoint.encoding",
                  llvm::MDString::get(M.getContext(), "odd-immediates,starts"));
  M.addModuleFlag(llvm::Module::Min, "stillpoint.typed", 1);
  if (!DebugInfo)
    return;
  M.addModuleFlag(llvm::Module::Warning, "Debug Info Version",
                  llvm::DEBUG_METADATA_VERSION);
  Debug = std::make_unique<llvm::DIBuilder>(M);
  llvm::SmallString<128> Directory;
  std::ignore = llvm::sys::fs::current_path(Directory);
  Debug->createCompileUnit(llvm::dwarf::DW_LANG_OCaml,
                           Debug->createFile(M.getSourceFileName(), Directory),
                           "stillc", false, "", 0);
}

void Emitter::run() {
  // The initialisers come first, so that functions see which globals are
  // constants. Kept apart, they take LLVM time in proportion to their number.
  for (const Function *F : P.Initializers)
    functionFor(*F)->addFnAttr(llvm::Attribute::NoInline);
  emitMain();
  for (size_t Done = 0; !Pending.empty(); Pending.pop_front())
    emitFunction(*Pending.front(), Done++ < P.Initializers.size());
  if (Debug)
    Debug->finalize();
}

/// The library defines no `main`, so that any program can be linked with it.
void Emitter::emitMain() {
  llvm::Function *Program = wrapForC(*P.Main);
  Program->setName("ml_main");
  llvm::Type *Int = B.getInt32Ty(), *Pointer = B.getPtrTy();
  auto *Main = llvm::Function::Create(
      llvm::FunctionType::get(Int, {Int, Pointer}, false),
      llvm::Function::ExternalLinkage, "main", M);
  llvm::IRBuilder<> Native(llvm::BasicBlock::Create(M.getContext(), "", Main));
  Native.CreateRet(Native.CreateCall(
      M.getOrInsertFunction("ml_start", Int, Int, Pointer, Pointer),
      {Main->getArg(0), Main->getArg(1), Program}));
}

// Functions ------------------------------------------------------------------

/// Several leaves are returned as a struct. LLVM returns only two doubles in
/// registers, so more go in pairs.
llvm::FunctionType *Emitter::signature(ArrayRef<Ty *> Params, Ty *Result) {
  SmallVector<llvm::Type *> In, Out;
  for (Ty *Param : Params)
    for (Leaf Kind : Shapes.leaves(Param))
      In.push_back(typeOf(Kind));
  ArrayRef<Leaf> Kinds = Shapes.leaves(Result);
  bool Paired = llvm::count(Kinds, Leaf::Float) > 2;
  if (Paired)
    Out.assign(2, llvm::FixedVectorType::get(B.getDoubleTy(), 2));
  for (Leaf Kind : Kinds)
    if (!Paired || Kind != Leaf::Float)
      Out.push_back(typeOf(Kind));
  llvm::Type *Returned = Out.empty() ? B.getVoidTy() : Out[0];
  if (Out.size() > 1)
    Returned = llvm::StructType::get(M.getContext(), Out);
  return llvm::FunctionType::get(Returned, In, false);
}

llvm::Value *Emitter::pack(const Leaves &Value, llvm::Type *Result) {
  if (Value.size() <= 1)
    return Value.empty() ? nullptr : Value[0];
  bool Paired = Result->getContainedType(0)->isVectorTy();
  Leaves Parts(Paired ? 2 : 0,
               llvm::PoisonValue::get(Result->getContainedType(0)));
  uint64_t Floats = 0;
  for (llvm::Value *V : Value) {
    if (Paired && V->getType()->isDoubleTy()) {
      Parts[Floats / 2] =
          B.CreateInsertElement(Parts[Floats / 2], V, Floats % 2);
      ++Floats;
    } else {
      Parts.push_back(V);
    }
  }
  llvm::Value *Whole = llvm::PoisonValue::get(Result);
  for (auto [I, Part] : llvm::enumerate(Parts))
    Whole = B.CreateInsertValue(Whole, Part, I);
  return Whole;
}

Leaves Emitter::unpack(llvm::Value *Result, const Target &Next) {
  if (Next.Phis.size() <= 1)
    return Leaves(Next.Phis.size(), Result);
  bool Paired = Result->getType()->getContainedType(0)->isVectorTy();
  unsigned Floats = 0, Others = Paired ? 2 : 0;
  Leaves Value;
  for (const llvm::PHINode *Phi : Next.Phis) {
    if (Paired && Phi->getType()->isDoubleTy()) {
      llvm::Value *Pair = B.CreateExtractValue(Result, Floats / 2);
      Value.push_back(B.CreateExtractElement(Pair, Floats++ % 2));
    } else {
      Value.push_back(B.CreateExtractValue(Result, Others++));
    }
  }
  return Value;
}

llvm::Function *Emitter::define(const Twine &Name, llvm::FunctionType *Type) {
  auto *Code =
      llvm::Function::Create(Type, llvm::Function::InternalLinkage, Name, M);
  Code->setGC("stillpoint");
  Code->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  return Code;
}

static SmallVector<Ty *> typesOf(ArrayRef<Var *> Vars) {
  return llvm::map_to_vector(Vars, [](const Var *V) { return V->Type; });
}

llvm::Function *Emitter::functionFor(const Function &F) {
  llvm::Function *&Code = Functions[&F];
  if (!Code) {
    Code = define(F.Name, signature(typesOf(F.Params), F.Result));
    Code->setCallingConv(llvm::CallingConv::Tail);
    if (F.NoInline)
      Code->addFnAttr(llvm::Attribute::NoInline);
    Pending.push_back(&F);
  }
  return Code;
}

/// Starts on the body of Code.
void Emitter::begin(llvm::Function *Code, SMLoc Loc) {
  Here = {.Code = Code};
  B.SetInsertPoint(newBlock("entry"));
  B.SetCurrentDebugLocation({});
  if (!Debug)
    return;
  Position Place = Loc.isValid() ? Types.C.position(Loc) : Position{"ml"};
  llvm::DIFile *File = Debug->createFile(
      Place.File, (*M.debug_compile_units_begin())->getDirectory());
  Code->setSubprogram(Debug->createFunction(
      File, Here.Code->getName(), "", File, Place.Line,
      Debug->createSubroutineType({}), Place.Line, llvm::DINode::FlagZero,
      llvm::DISubprogram::SPFlagDefinition));
  B.SetCurrentDebugLocation(llvm::DILocation::get(M.getContext(), Place.Line, 0,
                                                  Code->getSubprogram()));
}

void Emitter::locate(SMLoc Loc) {
  if (!Debug || !Loc.isValid())
    return;
  auto [File, Line, Column] = Types.C.position(Loc);
  if (File == Here.Code->getSubprogram()->getFilename())
    B.SetCurrentDebugLocation(llvm::DILocation::get(
        M.getContext(), Line, Column, Here.Code->getSubprogram()));
}

void Emitter::emitFunction(const Function &F, bool RunsOnce) {
  begin(Functions[&F], F.Loc);
  Here.RunsOnce = RunsOnce;
  findEscapes(*F.Body);
  Leaves Args(llvm::make_pointer_range(Here.Code->args()));
  if (callsItself(*F.Body, F)) {
    Here.Start = newTarget(typesOf(F.Params), "start");
    goTo(&Here.Start, Args);
    enter(Here.Start.Block);
    Args.assign(Here.Start.Phis.begin(), Here.Start.Phis.end());
  }
  bindAll(F.Params, Args);
  emitInto(F.Body, nullptr);
}

bool Emitter::callsItself(const Term &T, const Function &F) {
  if (T.Kind == Term::Let)
    return callsItself(*T.Args[1], F);
  return (T.Kind == Term::Call && T.Callee == &F) ||
         llvm::any_of(T.Args, [&](Term *Arg) { return callsItself(*Arg, F); });
}

// Variables ------------------------------------------------------------------

void Emitter::findEscapes(const Term &T) {
  if (T.Kind == Term::Use)
    Here.Escapes.insert(T.V);
  bool ReachesField = T.Kind == Term::Field || T.Kind == Term::SetField;
  for (const Term *Arg : llvm::drop_begin(T.Args, ReachesField))
    findEscapes(*Arg);
}

void Emitter::bind(const Var *V, const Leaves &Value) {
  Here.Locals[V] = Value;
  for (llvm::Value *Part : Value)
    if (!Part->hasName() && !llvm::isa<llvm::Constant>(Part))
      Part->setName(V->Name.ltrim('%'));
  if (!V->Global)
    return;
  // A global that holds references is a root, with nothing more said.
  for (llvm::Value *&Part : Globals[V] = Value) {
    if (llvm::isa<llvm::Constant>(Part))
      continue;
    auto *Home = new llvm::GlobalVariable(
        M, Part->getType(), false, llvm::GlobalValue::InternalLinkage,
        llvm::Constant::getNullValue(Part->getType()), V->Name + ".value");
    store(std::exchange(Part, Home), Home, aliasClass(nullptr));
  }
}

void Emitter::bindAll(ArrayRef<Var *> Vars, ArrayRef<llvm::Value *> Values) {
  for (const Var *V : Vars) {
    size_t Count = Shapes.leaves(V->Type).size();
    bind(V, Leaves(Values.take_front(Count)));
    Values = Values.drop_front(Count);
  }
}

Leaves Emitter::lookup(const Var *V) {
  if (auto It = Here.Locals.find(V); It != Here.Locals.end())
    return It->second;
  // A global is missing if its definition always raises.
  Leaves Value = Globals.lookup_or(V, zero(V->Type));
  for (llvm::Value *&Part : Value)
    if (auto *Home = llvm::dyn_cast<llvm::GlobalVariable>(Part))
      Part = load(Home->getValueType(), Home, aliasClass(nullptr));
  return Value;
}

void Emitter::emitLet(const Term &T) {
  const Term &Value = *T.Args[0];
  bool IsCell =
      T.V && Value.Kind == Term::Construct && Value.Type->hasMutableField();
  if (IsCell && T.V->Global)
    return bind(T.V, construct(Value, !Value.Type->HasIdentity));
  if (IsCell && !Here.Escapes.contains(T.V)) {
    Leaves Words = wordsOf(Value);
    BasicBlock &Entry = Here.Code->getEntryBlock();
    for (llvm::Value *&Initial : Words) {
      auto *Cell =
          new llvm::AllocaInst(Initial->getType(), 0, nullptr, llvm::Align(8),
                               T.V->Name, Entry.begin());
      B.CreateStore(std::exchange(Initial, Cell), Cell);
    }
    Here.Cells[T.V] = Words;
    return;
  }
  Leaves Result = emit(Value);
  if (T.V && reachable())
    bind(T.V, Result);
}

// Control --------------------------------------------------------------------

BasicBlock *Emitter::newBlock(const Twine &Name) {
  return BasicBlock::Create(M.getContext(), Name, Here.Code);
}

Emitter::Target Emitter::newTarget(ArrayRef<Ty *> Params, const Twine &Name) {
  Target T{newBlock(Name)};
  for (Ty *Param : Params)
    for (Leaf Kind : Shapes.leaves(Param))
      T.Phis.push_back(llvm::PHINode::Create(typeOf(Kind), 2, "", T.Block));
  return T;
}

/// Goes on in Block, or deletes it if nothing leads there.
bool Emitter::enter(BasicBlock *Block) {
  B.ClearInsertionPoint();
  if (Block->use_empty()) {
    Block->eraseFromParent();
    return false;
  }
  Block->moveAfter(&Here.Code->back());
  B.SetInsertPoint(Block);
  return true;
}

/// Without a Next, returns.
void Emitter::goTo(const Target *Next, const Leaves &Value) {
  if (!reachable())
    return;
  if (Next) {
    for (auto [Phi, Part] : llvm::zip_equal(Next->Phis, Value))
      Phi->addIncoming(Part, B.GetInsertBlock());
    B.CreateBr(Next->Block);
  } else {
    B.CreateRet(pack(Value, Here.Code->getReturnType()));
  }
  B.ClearInsertionPoint();
}

/// Goes on with the value that arrives at Next.
Leaves Emitter::arrive(const Target &Next) {
  BasicBlock *Only = Next.Block->getSinglePredecessor();
  if (!Only)
    return enter(Next.Block) ? Leaves(ArrayRef(Next.Phis)) : Leaves();
  Leaves Value;
  for (const llvm::PHINode *Phi : Next.Phis)
    Value.push_back(Phi->getIncomingValue(0));
  Only->getTerminator()->eraseFromParent();
  Next.Block->eraseFromParent();
  B.SetInsertPoint(Only);
  return Value;
}

Leaves Emitter::emitAll(ArrayRef<Term *> Terms) {
  Leaves All;
  for (const Term *T : Terms)
    llvm::append_range(All, emit(*T));
  return All;
}

/// If T never yields a value, this leaves the builder unreachable.
Leaves Emitter::emit(const Term &T) {
  if (T.Kind > Term::Let)
    locate(T.Loc);
  switch (T.Kind) {
  case Term::Use:
    return lookup(T.V);
  case Term::Int:
    return {word(2 * T.Const.Integer)};
  case Term::Float:
    return {llvm::ConstantFP::get(B.getDoubleTy(), T.Const.Real)};
  case Term::String:
    return {string(T.Const.Text)};
  case Term::CallC:
    return callC(T);
  case Term::CFunction:
    return {twice(B.CreatePtrToInt(wrapForC(*T.Callee), Word))};
  case Term::Prim:
    return primitive(T);
  case Term::Construct:
    return construct(T);
  case Term::Field:
    return field(T);
  case Term::SetField:
    setField(T);
    return zero(Types.Unit);
  case Term::Array:
    return arrayLiteral(T);
  default:
    Target Next = newTarget(T.Type, "next");
    emitInto(&T, &Next);
    return arrive(Next);
  }
}

void Emitter::emitInto(const Term *T, const Target *Next) {
  for (; T->Kind == Term::Let && reachable(); T = T->Args[1])
    emitLet(*T);
  if (!reachable())
    return;
  locate(T->Loc);
  switch (T->Kind) {
  case Term::Switch:
    return emitSwitch(*T, Next);
  case Term::Join:
    return emitJoin(*T, Next);
  case Term::Jump:
    return goTo(&Here.Labels[T->V], emitAll(T->Args));
  case Term::Try:
    return emitTry(*T, Next);
  case Term::Call:
  case Term::CallClosure:
    return emitCall(*T, Next);
  default:
    return goTo(Next, emit(*T));
  }
}

void Emitter::emitSwitch(const Term &T, const Target *Next) {
  Ty *Type = T.Args[0]->Type;
  Leaves Subject = emit(*T.Args[0]);
  SmallVector<BasicBlock *> Blocks = {nullptr};
  while (Blocks.size() != T.Args.size())
    Blocks.push_back(newBlock("case"));
  if (Type == Types.Int || Type == Types.Char) {
    Cases ByValue;
    for (auto [Key, Arm] : T.Keys)
      ByValue.emplace_back(Key, Blocks[Arm]);
    branchOn(half(Subject[0]), ByValue, Blocks.back());
  } else {
    SmallVector<BasicBlock *> Arms(Types.constructors(Type).size(),
                                   Blocks.back());
    for (auto [Key, Arm] : T.Keys)
      Arms[Key] = Blocks[Arm];
    branchOnConstructor(Type, Subject, Arms);
  }
  for (auto [Arm, Block] : llvm::drop_begin(llvm::zip(T.Args, Blocks)))
    if (enter(Block))
      emitInto(Arm, Next);
}

void Emitter::emitJoin(const Term &T, const Target *Next) {
  const Target &Label = Here.Labels[T.V] = newTarget(typesOf(T.Params), "join");
  emitInto(T.Args[0], Next);
  if (!enter(Label.Block))
    return;
  bindAll(T.Params, Leaves(ArrayRef(Label.Phis)));
  llvm::SaveAndRestore Repeated(Here.RunsOnce, Here.RunsOnce && !T.IsLoop);
  emitInto(T.Args[1], Next);
}

// Calls and exceptions -------------------------------------------------------

void Emitter::emitCall(const Term &T, const Target *Next) {
  Leaves Args = emitAll(T.Args);
  auto Call = [&](llvm::FunctionCallee Callee) {
    bool IsTail = !Next && !Here.Innermost.Catch.Block;
    if (IsTail && Callee.getCallee() == Here.Code && Here.Start.Block)
      return goTo(&Here.Start, Args);
    llvm::CallBase *Result = callOrInvoke(Callee, Args);
    Result->setCallingConv(llvm::CallingConv::Tail);
    if (Here.RunsOnce) // Inlining would only slow the compiler.
      Result->setIsNoInline();
    if (IsTail)
      llvm::cast<llvm::CallInst>(Result)->setTailCallKind(
          llvm::CallInst::TCK_MustTail);
    if (Next)
      return goTo(Next, unpack(Result, *Next));
    B.CreateRet(Result->getType()->isVoidTy() ? nullptr : Result);
  };
  if (T.Kind == Term::Call)
    return Call(functionFor(*T.Callee));

  const std::vector<Function *> &Entries = T.Table->Entries;
  Ty *Type = T.Args[0]->Type;
  if (Entries.size() <= MaxDirectClosures) {
    SmallVector<BasicBlock *> Arms;
    while (Arms.size() != Entries.size())
      Arms.push_back(newBlock("call"));
    branchOnConstructor(Type, Args, Arms);
    for (auto [Entry, Arm] : llvm::zip(Entries, Arms))
      if (enter(Arm))
        Call(functionFor(*Entry));
    return;
  }
  llvm::GlobalVariable *&Table = Tables[T.Table];
  if (!Table) {
    auto *TableType = llvm::ArrayType::get(B.getPtrTy(), Entries.size());
    auto Addresses =
        llvm::map_to_vector(Entries, [&](Function *F) -> llvm::Constant * {
          return functionFor(*F);
        });
    Table = new llvm::GlobalVariable(
        M, TableType, true, llvm::GlobalValue::PrivateLinkage,
        llvm::ConstantArray::get(TableType, Addresses), "closures");
  }
  llvm::Value *Slot =
      B.CreateInBoundsGEP(B.getPtrTy(), Table, tagOf(Type, Args));
  Call({functionFor(*Entries[0])->getFunctionType(),
        B.CreateLoad(B.getPtrTy(), Slot)});
}

void Emitter::emitTry(const Term &T, const Target *Next) {
  Target Catch = newTarget(Types.Exn, "catch");
  Handler Outer = std::exchange(Here.Innermost, {Catch});
  emitInto(T.Args[0], Next);
  BasicBlock *Pad = std::exchange(Here.Innermost, std::move(Outer)).Pad;
  if (Pad && enter(Pad)) {
    Here.Code->setPersonalityFn(llvm::cast<llvm::Constant>(
        runtime("still_personality", B.getInt32Ty(), {}).getCallee()));
    B.CreateLandingPad(llvm::Type::getTokenTy(M.getContext()), 0)
        ->setCleanup(true);
    goTo(&Catch, {B.CreateCall(runtime("still_caught", Ref, {}))});
  }
  if (!enter(Catch.Block))
    return;
  bind(T.V, {Catch.Phis[0]});
  emitInto(T.Args[1], Next);
}

llvm::CallBase *Emitter::callOrInvoke(llvm::FunctionCallee Callee,
                                      ArrayRef<llvm::Value *> Args) {
  Handler &H = Here.Innermost;
  if (!H.Catch.Block)
    return B.CreateCall(Callee, Args);
  H.Pad = H.Pad ? H.Pad : newBlock("pad");
  BasicBlock *Returned = newBlock("returned");
  llvm::CallBase *Invoke = B.CreateInvoke(Callee, Returned, H.Pad, Args);
  enter(Returned);
  return Invoke;
}

void Emitter::raise(llvm::Value *Exception) {
  if (Here.Innermost.Catch.Block)
    return goTo(&Here.Innermost.Catch, {Exception});
  B.CreateCall(runtime("still_raise", B.getVoidTy(), Ref), Exception)
      ->setDoesNotReturn();
  B.CreateUnreachable();
  B.ClearInsertionPoint();
}

void Emitter::require(llvm::Value *Test, llvm::Value *Exception) {
  BasicBlock *Passed = newBlock("checked");
  BasicBlock *&Failed = Here.Innermost.Raisers[Exception];
  bool IsNew = !Failed || Debug; // A backtrace must name the line.
  if (IsNew)
    Failed = newBlock("failed");
  B.CreateCondBr(Test, Passed, Failed,
                 llvm::MDBuilder(M.getContext()).createLikelyBranchWeights());
  if (IsNew) {
    B.SetInsertPoint(Failed);
    raise(Exception);
  }
  enter(Passed);
}

} // namespace stillpoint::ml::core
