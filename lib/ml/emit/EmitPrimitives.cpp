// Primitives, and calls to and from C.
#include "emit/Emit.h"

namespace stillpoint::ml::core {

namespace Intrinsic = llvm::Intrinsic;

/// The Int leaf for a number, which is unsigned if it is narrow.
llvm::Value *Emitter::twice(llvm::Value *Number) {
  return B.CreateShl(B.CreateZExt(Number, Word), 1);
}

llvm::Value *Emitter::arithmetic(Primitive Op, llvm::Value *X, llvm::Value *Y) {
  auto Shift = [&] { return B.CreateAnd(half(Y), 63); };
  auto Test = [&](llvm::CmpInst::Predicate OnInts,
                  llvm::CmpInst::Predicate OnFloats) {
    return twice(B.CreateCmp(X->getType() == Word ? OnInts : OnFloats, X, Y));
  };
  switch (Op) {
  case Primitive::Add:
    return B.CreateAdd(X, Y);
  case Primitive::Step:
    return B.CreateNSWAdd(X, Y);
  case Primitive::Sub:
    return B.CreateSub(X, Y);
  case Primitive::Mul:
    return llvm::isa<llvm::Constant>(X) ? B.CreateMul(half(X), Y)
                                        : B.CreateMul(X, half(Y));
  case Primitive::Div:
    return twice(B.CreateSDiv(X, Y));
  case Primitive::Mod:
    return B.CreateSRem(X, Y);
  case Primitive::Neg:
    return B.CreateNeg(X);
  case Primitive::And:
    return B.CreateAnd(X, Y);
  case Primitive::Or:
    return B.CreateOr(X, Y);
  case Primitive::Xor:
    return B.CreateXor(X, Y);
  case Primitive::Lsl:
    return B.CreateShl(X, Shift());
  case Primitive::Lsr:
    return B.CreateAnd(B.CreateLShr(X, Shift()), word(-2));
  case Primitive::Asr:
    return B.CreateAnd(B.CreateAShr(X, Shift()), word(-2));
  case Primitive::Not:
    return twice(B.CreateIsNull(X));
  case Primitive::Popcount:
    return twice(B.CreateUnaryIntrinsic(Intrinsic::ctpop, X));
  case Primitive::Clz:
    return twice(B.CreateBinaryIntrinsic(Intrinsic::ctlz, B.CreateOr(X, 1),
                                         B.getTrue()));
  case Primitive::HashMix: {
    auto Narrow = [&](llvm::Value *V) {
      return B.CreateTrunc(half(V), B.getInt32Ty());
    };
    auto Stir = [&](llvm::Value *V, uint32_t Rotation, uint32_t Factor) {
      return B.CreateMul(B.CreateIntrinsic(Intrinsic::fshl, V->getType(),
                                           {V, V, B.getInt32(Rotation)}),
                         B.getInt32(Factor));
    };
    llvm::Value *Data = B.CreateMul(Narrow(Y), B.getInt32(0xcc9e2d51));
    llvm::Value *Sum = B.CreateXor(Stir(Data, 15, 0x1b873593), Narrow(X));
    return twice(B.CreateAdd(Stir(Sum, 13, 5), B.getInt32(0xe6546b64)));
  }
  case Primitive::FAdd:
    return B.CreateFAdd(X, Y);
  case Primitive::FSub:
    return B.CreateFSub(X, Y);
  case Primitive::FMul:
    return B.CreateFMul(X, Y);
  case Primitive::FDiv:
    return B.CreateFDiv(X, Y);
  case Primitive::FNeg:
    return B.CreateFNeg(X);
  case Primitive::FloatOfInt:
    return B.CreateSIToFP(half(X), B.getDoubleTy());
  case Primitive::IntOfFloat:
    // Out of range, the processor's answer is zero once it is doubled.
    X = B.CreateFPToSI(X, Word);
    return llvm::isa<llvm::PoisonValue>(X) ? word(0) : twice(B.CreateFreeze(X));
  case Primitive::FloatHigh:
    return twice(B.CreateLShr(B.CreateBitCast(X, Word), 32));
  case Primitive::FloatLow:
    return twice(B.CreateAnd(B.CreateBitCast(X, Word), UINT32_MAX));
  case Primitive::Equal:
    return Test(llvm::CmpInst::ICMP_EQ, llvm::CmpInst::FCMP_OEQ);
  case Primitive::Less:
    return Test(llvm::CmpInst::ICMP_SLT, llvm::CmpInst::FCMP_OLT);
  case Primitive::LessEqual:
    return Test(llvm::CmpInst::ICMP_SLE, llvm::CmpInst::FCMP_OLE);
  case Primitive::Compare:
    return twice(B.CreateIntrinsic(Word, Intrinsic::scmp, {X, Y}));
  default:
    return X;
  }
}

Leaves Emitter::arrayPrimitive(const Term &T, const Leaves &Args) {
  if (T.Op == Primitive::Create)
    return {createArray(T.Type, half(Args[0]))};
  Ty *Array = T.Args[0]->Type;
  auto At = [&](size_t Object, size_t Index) {
    return elementAddress(Array, Args[Object], Args[Index]);
  };
  auto Chunk = [&](llvm::Type *Width, llvm::Value *Address) {
    llvm::LoadInst *Load = load(Width, Address, aliasClass(Array));
    Load->setAlignment(llvm::Align(1));
    return Load;
  };
  switch (T.Op) {
  case Primitive::Length:
    return {twice(count(Array, Args[0]))};
  case Primitive::InBounds: {
    llvm::Value *Count = count(Array, Args[0]);
    return {twice(elementsOf(Array).AreBytes
                      ? B.CreateICmpULT(half(Args[1]), Count)
                      : B.CreateICmpULT(Args[1], twice(Count)))};
  }
  case Primitive::Get:
    return getElement(Array, At(0, 1));
  case Primitive::Set:
    setElement(Array, At(0, 1), ArrayRef(Args).drop_front(2));
    return zero(T.Type);
  case Primitive::Blit: {
    llvm::Value *From = At(0, 1);
    copyElements(Array, At(2, 3), From, Args[4]);
    return zero(T.Type);
  }
  case Primitive::Get32:
    return {twice(Chunk(B.getInt32Ty(), At(0, 1)))};
  default:
    llvm::Value *X = Chunk(Word, At(0, 2)), *Y = Chunk(Word, At(1, 2));
    if (T.Op == Primitive::SameWord)
      return {twice(B.CreateICmpEQ(X, Y))};
    X = B.CreateUnaryIntrinsic(Intrinsic::bswap, X);
    Y = B.CreateUnaryIntrinsic(Intrinsic::bswap, Y);
    return {B.CreateSelect(B.CreateICmpULT(X, Y), word(-2), word(2))};
  }
}

/// The field is one leaf, since its type has identity.
Leaves Emitter::atomic(const Term &T, const Leaves &Args) {
  constexpr auto Order = llvm::AtomicOrdering::SequentiallyConsistent;
  const llvm::Align Unit(8);
  if (T.Op == Primitive::AtomicGet) {
    llvm::LoadInst *Load =
        load(typeOf(Shapes.leaves(T.Type)[0]), Args[0], nullptr);
    Load->setAtomic(Order);
    return {Load};
  }
  if (T.Op == Primitive::AtomicCas) {
    llvm::Value *Old = bitsOf(Args[1]), *New = bitsOf(Args[2]);
    return {twice(B.CreateExtractValue(
        B.CreateAtomicCmpXchg(Args[0], Old, New, Unit, Order, Order), 1))};
  }
  llvm::Value *Old = B.CreateAtomicRMW(T.Op == Primitive::AtomicAdd
                                           ? llvm::AtomicRMWInst::Add
                                           : llvm::AtomicRMWInst::Xchg,
                                       Args[0], Args[1], Unit, Order);
  return T.Op == Primitive::AtomicSet ? zero(T.Type) : Leaves{Old};
}

llvm::Value *Emitter::bitsOf(llvm::Value *Part) {
  return Part->getType()->isDoubleTy() ? B.CreateBitCast(Part, Word) : Part;
}

Leaves Emitter::primitive(const Term &T) {
  Leaves Args = emitAll(T.Args);
  // A type with one value has no leaves.
  if (T.Op <= Primitive::Compare)
    return Shapes.leaves(T.Type).empty()
               ? Leaves()
               : Leaves{arithmetic(T.Op, Args.empty() ? word(0) : Args.front(),
                                   Args.empty() ? word(0) : Args.back())};
  if (T.Op <= Primitive::CompareWord)
    return arrayPrimitive(T, Args);
  if (T.Op <= Primitive::AtomicAdd)
    return atomic(T, Args);
  switch (T.Op) {
  case Primitive::SameBits: {
    llvm::Value *Same = B.getTrue();
    for (size_t I = 0, Count = Args.size() / 2; I != Count; ++I) {
      llvm::Value *X = bitsOf(Args[I]), *Y = bitsOf(Args[Count + I]);
      Same = B.CreateAnd(Same, B.CreateICmpEQ(X, Y));
    }
    return {twice(Same)};
  }
  case Primitive::ToReference:
    if (Args[0]->getType()->isDoubleTy()) {
      llvm::Value *Box = allocate("still_alloc", {word(0), word(8)});
      store(Args[0], Box, nullptr);
      return {Box};
    }
    return {Args[0]->getType() == Word ? immediate(Args[0]) : Args[0]};
  case Primitive::OfReference:
    if (T.Type == Types.Float)
      return {load(B.getDoubleTy(), Args[0], nullptr)};
    return {Shapes.leaves(T.Type)[0] == Leaf::Int ? untag(Args[0]) : Args[0]};
  case Primitive::HasDebugInfo:
    return {twice(B.getInt1(Debug != nullptr))};
  case Primitive::Raise:
    raise(Args[0]);
    break;
  case Primitive::Require:
    require(truth(Args[0]), Args[1]);
    break;
  case Primitive::RunProgram:
    for (const Function *F : P.Initializers)
      callOrInvoke(functionFor(*F), {})
          ->setCallingConv(llvm::CallingConv::Tail);
    break;
  default:
    break;
  }
  return zero(T.Type);
}

// C --------------------------------------------------------------------------

llvm::FunctionCallee Emitter::runtime(StringRef Name, llvm::Type *Result,
                                      ArrayRef<llvm::Type *> Params) {
  return M.getOrInsertFunction(Name,
                               llvm::FunctionType::get(Result, Params, false));
}

/// Void for unit, which C does not see.
llvm::Type *Emitter::cType(Ty *T, SMLoc Loc) {
  ArrayRef<Leaf> Kinds = Shapes.leaves(T);
  if (Kinds.size() > 1)
    Types.C.error(Loc, "a value of several words cannot pass between ML and C");
  return Kinds.size() != 1 || T == Types.Unit ? B.getVoidTy()
                                              : typeOf(Kinds[0]);
}

llvm::Value *Emitter::toC(llvm::Value *Part) {
  return Part->getType() == Word ? half(Part) : Part;
}

Leaves Emitter::fromC(llvm::Value *Value, Ty *T) {
  if (!Value || Value->getType()->isVoidTy())
    return zero(T);
  return {Value->getType() == Word ? twice(Value) : Value};
}

static bool isInRuntime(StringRef Name) {
  static constexpr StringRef Names[] = {
#define STILL_FUNCTION(NAME, PROTOTYPE, PROPERTIES) #NAME,
#include "stillpoint/abi/Functions.def"
  };
  return llvm::is_contained(Names, Name);
}

static void describeExternal(llvm::Function &Declaration,
                             const syntax::Item &External) {
  // No external moves the references in an argument, and only the runtime keeps
  // one.
  Declaration.addFnAttr("stillpoint-raw-data");
  if (!isInRuntime(Declaration.getName()))
    for (llvm::Argument &A : Declaration.args())
      if (A.getType()->isPointerTy())
        A.addAttr(llvm::Attribute::getWithCaptureInfo(
            A.getContext(), llvm::CaptureInfo::none()));
  if (External.NoAlloc) {
    Declaration.addFnAttr("gc-leaf-function");
    Declaration.setDoesNotThrow();
  } else if (Declaration.getReturnType()->isPointerTy()) {
    // Ordinary native code could not keep its result up to date.
    Declaration.addFnAttr("stillpoint-cooperative");
  }
}

Leaves Emitter::callC(const Term &T) {
  const syntax::Item &External = *T.External;
  Leaves Args;
  SmallVector<llvm::Type *> Params;
  for (const Term *Arg : T.Args)
    if (!cType(Arg->Type, T.Loc)->isVoidTy())
      Params.push_back(Args.emplace_back(toC(scalar(Arg)))->getType());
  bool IsIntrinsic = External.Symbol.starts_with("llvm.");
  llvm::FunctionCallee Callee =
      runtime((External.Symbol + (IsIntrinsic ? ".f64" : "")).str(),
              cType(T.Type, T.Loc), Params);
  auto *Declaration = llvm::dyn_cast<llvm::Function>(Callee.getCallee());
  if (Declaration && !IsIntrinsic)
    describeExternal(*Declaration, External);
  return fromC(IsIntrinsic || External.NoAlloc ? B.CreateCall(Callee, Args)
                                               : callOrInvoke(Callee, Args),
               T.Type);
}

/// The plugin notices when native code calls a managed function, so this only
/// converts the values.
llvm::Function *Emitter::wrapForC(const Function &F) {
  llvm::IRBuilderBase::InsertPointGuard Guard(B);
  Frame Outer = std::move(Here);
  SmallVector<llvm::Type *> Params;
  for (const Var *Param : F.Params)
    if (llvm::Type *T = cType(Param->Type, F.Loc); !T->isVoidTy())
      Params.push_back(T);
  llvm::Type *Returned = cType(F.Result, F.Loc);
  llvm::Function *Wrapper =
      define(F.Name + ".c", llvm::FunctionType::get(Returned, Params, false));
  begin(Wrapper, F.Loc);
  Leaves Args;
  llvm::Argument *Next = Wrapper->arg_begin();
  for (const Var *Param : F.Params) {
    bool Passed = !cType(Param->Type, F.Loc)->isVoidTy();
    llvm::append_range(Args, fromC(Passed ? Next++ : nullptr, Param->Type));
  }
  llvm::CallInst *Result = B.CreateCall(functionFor(F), Args);
  Result->setCallingConv(llvm::CallingConv::Tail);
  B.CreateRet(Returned->isVoidTy() ? nullptr : toC(Result));
  Here = std::move(Outer);
  return Wrapper;
}

} // namespace stillpoint::ml::core
