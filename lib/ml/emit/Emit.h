// First-order Core to LLVM IR.
//
// This is all that a front end says to Stillpoint: functions are marked
// gc "stillpoint", references are `ptr addrspace(1)`, objects come from
// still_alloc_tagged and its kin, and exceptions go from still_raise to the
// landing pads of still_personality. The plugin adds the rest.
#ifndef STILLPOINT_LIB_ML_EMIT_EMIT_H
#define STILLPOINT_LIB_ML_EMIT_EMIT_H

#include "emit/Layout.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace stillpoint::ml::core {

/// An LLVM value for each leaf.
using Leaves = SmallVector<llvm::Value *, 4>;

class Emitter {
public:
  Emitter(TypeTable &Types, const Program &P, llvm::Module &M, bool DebugInfo);
  void run();

private:
  /// A block that takes a value.
  struct Target {
    llvm::BasicBlock *Block = nullptr;
    SmallVector<llvm::PHINode *, 4> Phis;
  };
  /// Where exceptions go from the code being emitted.
  struct Handler {
    Target Catch; ///< Without a block, out of the function.
    llvm::BasicBlock *Pad = nullptr;
    /// The blocks that failed checks share, by what they raise.
    llvm::DenseMap<llvm::Value *, llvm::BasicBlock *> Raisers{};
  };
  /// How an array or a string holds its elements, after a word for the length.
  struct Elements {
    ArrayRef<Leaf> Kinds;
    bool AreBytes;
    size_t Refs; ///< In each.

    uint64_t stride() const { return AreBytes ? 1 : 8 * Kinds.size(); }
    /// Then the length's word is a reference field too, holding an immediate.
    bool allRefs() const { return Refs != 0 && Refs == Kinds.size(); }
  };

  enum Sharing : uint8_t { Shared, Distinct, Mutable };
  using Cases = SmallVector<std::pair<int64_t, llvm::BasicBlock *>>;

  // Emit.cpp: functions, variables and control.
  llvm::Function *functionFor(const Function &F);
  llvm::Function *define(const Twine &Name, llvm::FunctionType *Type);
  void begin(llvm::Function *Code, SMLoc Loc);
  void locate(SMLoc Loc);
  void emitFunction(const Function &F, bool RunsOnce);
  static bool callsItself(const Term &T, const Function &F);
  void findEscapes(const Term &T);
  void bindAll(ArrayRef<Var *> Vars, ArrayRef<llvm::Value *> Values);
  void bind(const Var *V, const Leaves &Value);
  Leaves lookup(const Var *V);
  void emitLet(const Term &T);
  Leaves emit(const Term &T);
  llvm::Value *scalar(const Term *T) { return emit(*T)[0]; }
  Leaves emitAll(ArrayRef<Term *> Terms);
  void emitInto(const Term *T, const Target *Next);
  void emitSwitch(const Term &T, const Target *Next);
  void emitJoin(const Term &T, const Target *Next);
  void emitTry(const Term &T, const Target *Next);
  void emitCall(const Term &T, const Target *Next);

  llvm::CallBase *callOrInvoke(llvm::FunctionCallee Callee,
                               ArrayRef<llvm::Value *> Args);
  void raise(llvm::Value *Exception);
  void require(llvm::Value *Test, llvm::Value *Exception);
  llvm::BasicBlock *newBlock(const Twine &Name = "");
  Target newTarget(ArrayRef<Ty *> Params, const Twine &Name);
  void goTo(const Target *Next, const Leaves &Value);
  Leaves arrive(const Target &Next);
  bool enter(llvm::BasicBlock *Block);
  bool reachable() const { return B.GetInsertBlock(); }
  llvm::FunctionType *signature(ArrayRef<Ty *> Params, Ty *Result);
  llvm::Value *pack(const Leaves &Value, llvm::Type *Result);
  Leaves unpack(llvm::Value *Result, const Target &Next);

  // EmitData.cpp: constructors, fields, strings and arrays.
  llvm::Type *typeOf(Leaf Kind);
  Leaves zero(Ty *T);
  llvm::Value *immediate(llvm::Value *Int);
  llvm::Value *untag(llvm::Value *Immediate);
  llvm::Constant *staticObject(unsigned Tag, unsigned Refs,
                               ArrayRef<llvm::Constant *> Fields, Sharing How);
  llvm::Constant *string(StringRef Text);
  llvm::Value *allocate(StringRef Name, ArrayRef<llvm::Value *> Args);
  Leaves wordsOf(const Term &Construct);
  Leaves construct(const Term &T, bool Once = false);
  llvm::Value *fieldAddress(const Term &T, unsigned Slot);
  Leaves field(const Term &T);
  void setField(const Term &T);
  llvm::Value *wordAddress(llvm::Value *Object, uint64_t Index);
  llvm::MDNode *aliasClass(const Ty *T, unsigned Ctor = 0, unsigned Index = 0);
  llvm::LoadInst *load(llvm::Type *T, llvm::Value *Address,
                       llvm::MDNode *Class);
  void store(llvm::Value *Value, llvm::Value *Address, llvm::MDNode *Class);
  llvm::Value *tagOf(Ty *T, const Leaves &Value);
  void branchOnConstructor(Ty *T, const Leaves &Value,
                           ArrayRef<llvm::BasicBlock *> Arms);
  void branchOn(llvm::Value *Number, const Cases &ByKey,
                llvm::BasicBlock *Otherwise);
  Elements elementsOf(Ty *Array);
  llvm::Value *createArray(Ty *Array, llvm::Value *Count);
  llvm::Constant *mixedLayout(const Elements &E);
  llvm::Value *count(Ty *Array, llvm::Value *Object);
  llvm::Value *span(Ty *Array, llvm::Value *Int);
  llvm::Value *elementAddress(Ty *Array, llvm::Value *Object,
                              llvm::Value *Index);
  Leaves getElement(Ty *Array, llvm::Value *Address);
  void setElement(Ty *Array, llvm::Value *Address,
                  ArrayRef<llvm::Value *> Value);
  void copyElements(Ty *Array, llvm::Value *To, llvm::Value *From,
                    llvm::Value *Int);
  llvm::Constant *table(const Term &Literal);
  Leaves arrayLiteral(const Term &T);

  // EmitPrimitives.cpp
  Leaves primitive(const Term &T);
  llvm::Value *arithmetic(Primitive Op, llvm::Value *X, llvm::Value *Y);
  Leaves arrayPrimitive(const Term &T, const Leaves &Args);
  Leaves atomic(const Term &T, const Leaves &Args);
  llvm::Value *bitsOf(llvm::Value *Part);
  Leaves callC(const Term &T);
  void emitMain();
  llvm::Function *wrapForC(const Function &F);
  llvm::Type *cType(Ty *T, SMLoc Loc);
  llvm::Value *toC(llvm::Value *Part);
  Leaves fromC(llvm::Value *Value, Ty *T);
  llvm::FunctionCallee runtime(StringRef Name, llvm::Type *Result,
                               ArrayRef<llvm::Type *> Params);
  llvm::ConstantInt *word(int64_t Bits) { return B.getInt64(Bits); }
  llvm::Value *twice(llvm::Value *Number);
  llvm::Value *half(llvm::Value *Int) { return B.CreateAShr(Int, 1, "", true); }
  llvm::Value *truth(llvm::Value *Int) { return B.CreateIsNotNull(Int); }

  TypeTable &Types;
  const Program &P;
  llvm::Module &M;
  Layouts Shapes;
  llvm::IRBuilder<> B;
  llvm::IntegerType *Word;
  llvm::PointerType *Ref;
  std::unique_ptr<llvm::DIBuilder> Debug;

  llvm::DenseMap<const Function *, llvm::Function *> Functions;
  std::deque<const Function *> Pending;
  llvm::DenseMap<const Dispatch *, llvm::GlobalVariable *> Tables;
  /// For each leaf, a constant or else the LLVM global that holds it.
  llvm::DenseMap<const Var *, Leaves> Globals;
  llvm::DenseMap<llvm::Constant *, llvm::Constant *> Constants;
  std::map<std::tuple<const Ty *, unsigned, unsigned>, llvm::MDNode *> Classes;

  /// The state of one function.
  struct Frame {
    llvm::Function *Code = nullptr;
    Target Start;
    llvm::DenseMap<const Var *, Leaves> Locals{};
    std::map<const Var *, Target> Labels;
    /// Variables that are used other than to reach a field. The rest, such as
    /// most local refs, need no object: Cells has an alloca for each word.
    llvm::DenseSet<const Var *> Escapes{};
    llvm::DenseMap<const Var *, Leaves> Cells{};
    Handler Innermost;
    bool RunsOnce = false; ///< At top level, and in no loop.
  } Here;
};

} // namespace stillpoint::ml::core

#endif
