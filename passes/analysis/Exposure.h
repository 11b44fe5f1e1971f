// Where an object's address leaves what the plugin tracks.
//
// The rule is applied to the optimised function, which has the meaning of the
// input under a collector that moves nothing. An address may leave as a raw
// pointer or an integer only if its object is exposed, and so never moves
// again, unless every use of it is known to be harmless.
#ifndef STILLPOINT_PASSES_ANALYSIS_EXPOSURE_H
#define STILLPOINT_PASSES_ANALYSIS_EXPOSURE_H

#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace stillpoint {

struct Exposure {
  enum Kind : uint8_t {
    /// The used value is a cast of a reference.
    OfCast,
    /// The used value is a reference, or a word that may be one.
    OfOperand,
    /// The used value is the address of a load, which may read a piece of a
    /// reference.
    OfPiece,
    /// The used value points into a variable, whose references are exposed.
    OfContents
  };

  Kind What;
  /// The exposure must come before this use, or for a piece just after it.
  llvm::Use *Site;
  /// The instruction that lets the address out, for a remark.
  llvm::Instruction *Cause;
};

struct Exposures {
  llvm::SmallVector<Exposure> Needed;
  /// The stores of integers that come from references.
  llvm::SmallVector<llvm::Instruction *> AddressStores;
  /// Whether some frame may come to hold a word that it read from a reference's
  /// place without that type. No cast shows where such a word is made.
  bool MayCopyUntyped = false;
};

struct ExposureAnalysis : llvm::AnalysisInfoMixin<ExposureAnalysis> {
  using Result = Exposures;
  static Result run(llvm::Function &F, llvm::FunctionAnalysisManager &Analyses);
  static inline llvm::AnalysisKey Key;
};

/// The type of \p Object if it is a variable or global that holds a few
/// references, as a key does. Otherwise null.
llvm::Type *typeOfKey(llvm::Value *Object, const llvm::DataLayout &DL);

/// False if \p V, an integer or raw pointer, is plainly no heap address.
bool mayBeHeapAddress(llvm::Value *V);

/// True if code may read \p Variable, an alloca or global of \p T that holds
/// references, at some other type.
bool mayBeReadUntyped(llvm::Value &Variable, llvm::Type *T,
                      const llvm::DataLayout &DL);

/// What native code may do with a pointer that \p Call passes to it.
bool mayBeKeptByCallee(const llvm::CallBase &Call, unsigned Argument);
bool mayBeWrittenByCallee(const llvm::CallBase &Call, unsigned Argument);

} // namespace stillpoint

#endif
