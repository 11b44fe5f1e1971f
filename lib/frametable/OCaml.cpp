#include "frametable/OCaml.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace stillpoint::frametable::ocaml {
namespace {

constexpr uint16_t HasPositions = 1;
constexpr uint16_t HasAllocations = 2;
constexpr uint16_t ReturnsToC = 0xffff;
constexpr uint64_t WordBytes = 8;

/// Bounds the work that a damaged file can ask for.
constexpr size_t MaxInliningDepth = 1000;

Error addSlot(const Function &F, Location Slot, Descriptor &Into) {
  if (Slot.Base == Location::Register)
    return createStringError("a root is in a register, and OCaml saves none");
  if (Slot.Base != Location::StackPointer || Slot.Offset < 0 ||
      Slot.Offset + WordBytes >= F.FrameSize || Slot.Offset % WordBytes != 0)
    return createStringError(
        "a root is not a word of the function's own frame");
  Into.Live.push_back(Slot.Offset);
  return Error::success();
}

unsigned bitField(uint64_t Word, unsigned First, unsigned Last) {
  return Word >> First & maskTrailingOnes<uint64_t>(Last - First + 1);
}

/// Reads the debug records from \p At on. Each names a function's record, which
/// in turn names the file.
Expected<InlinedPosition> readPosition(const DataExtractor &Data, uint64_t At) {
  InlinedPosition Result;
  for (bool More = true; More; At += WordBytes) {
    DataExtractor::Cursor C(At);
    uint64_t Word = Data.getU64(C);
    More = bitField(Word, 0, 0);
    SourcePosition &P = Result.emplace_back();
    P.IsRaise = bitField(Word, 1, 1);
    uint64_t NameRecord = At + 4 * bitField(Word, 2, 25);
    C.seek(NameRecord);
    uint64_t FileName = NameRecord + int32_t(Data.getU32(C));
    // The wide form has moved the columns and the end offset out of the word.
    if (bitField(Word, 63, 63)) {
      P.Line = bitField(Word, 44, 62);
      P.Column = Data.getU16(C);
      Data.skip(C, sizeof(uint16_t) + sizeof(uint32_t));
    } else {
      P.Line = bitField(Word, 51, 62);
      P.Column = bitField(Word, 42, 47);
    }
    P.Function = Data.getCStrRef(C);
    C.seek(FileName);
    P.File = Data.getCStrRef(C);
    if (Error Failure = C.takeError())
      return Failure;
    if (Result.size() > MaxInliningDepth)
      return createStringError("a chain of inlined calls has no end");
  }
  return Result;
}

Error readDescriptor(const DataExtractor &Data, DataExtractor::Cursor &C,
                     Descriptor &D) {
  D.ReturnAddress = Data.getU64(C);
  uint16_t FrameData = Data.getU16(C);
  for (unsigned Count = Data.getU16(C); Count > 0 && C; --Count)
    D.Live.push_back(Data.getU16(C));
  if (FrameData == ReturnsToC)
    return C.takeError();
  D.FrameBytes = FrameData & ~(HasPositions | HasAllocations);
  if (FrameData & HasAllocations) {
    D.Allocations.emplace(Data.getU8(C));
    for (unsigned &Fields : *D.Allocations)
      Fields = Data.getU8(C) + 1;
  }
  if (FrameData & HasPositions) {
    C.seek(alignTo(C.tell(), sizeof(uint32_t)));
    D.Positions.resize(D.Allocations ? D.Allocations->size() : 1);
  }
  for (InlinedPosition &Position : D.Positions) {
    uint64_t Field = C.tell();
    if (uint32_t Offset = Data.getU32(C))
      if (Error Failure = readPosition(Data, Field + Offset).moveInto(Position))
        return joinErrors(std::move(Failure), C.takeError());
  }
  return C.takeError();
}

} // namespace

Expected<Descriptor> describe(const Function &F, const Site &S) {
  if (F.UsesFramePointer)
    return createStringError(
        "the frame's size varies, through a variable-sized or over-aligned "
        "stack object or arguments passed on the stack");
  if (F.FrameSize > UINT16_MAX)
    return createStringError("the frame is " + Twine(F.FrameSize) +
                             " bytes, and must be below 64 KiB");
  if (!S.Derived.empty())
    return createStringError("a pointer into an object is live across a call");
  if (S.HandlerOffset)
    return createStringError("a call has a handler for still_raise");

  Descriptor Result;
  Result.FrameBytes = F.FrameSize;
  for (Location Root : S.Roots)
    if (Error Failure = addSlot(F, Root, Result))
      return Failure;
  for (const StackObject &Object : F.Objects) {
    if (Object.Contents != StackObject::References)
      return createStringError(
          "a stack object holds words that are only sometimes references");
    Location Slot = Object.Start;
    for (uint64_t I = 0; I < Object.Count; ++I, Slot.Offset += Object.Stride)
      if (Error Failure = addSlot(F, Slot, Result))
        return Failure;
  }
  // A slot listed twice would be moved twice.
  sort(Result.Live);
  Result.Live.erase(unique(Result.Live), Result.Live.end());
  return Result;
}

Expected<std::vector<Descriptor>> decode(ArrayRef<uint8_t> Bytes) {
  DataExtractor Data(Bytes, /*IsLittleEndian=*/true, WordBytes);
  DataExtractor::Cursor C(0);
  uint64_t Count = Data.getU64(C);
  if (Error Failure = C.takeError())
    return Failure;
  std::vector<Descriptor> Table;
  while (Table.size() < Count) {
    C.seek(alignTo(C.tell(), DescriptorAlignment));
    if (Error Failure = readDescriptor(Data, C, Table.emplace_back()))
      return Failure;
  }
  return Table;
}

} // namespace stillpoint::frametable::ocaml
