#include "Table.h"

#include "frametable/Encoding.h"
#include "stillpoint/contract.h"
#include "llvm/Support/Endian.h"

using namespace llvm;

namespace stillpoint::dump {
namespace {

/// COFF adds a suffix that orders the pieces, and its linkers cut names short.
bool isSection(const Image &Memory, StringRef Name, StringRef ELFName) {
  Name = Name.ltrim("._").split('$').first;
  return Name == ELFName || (Memory.file().isCOFF() && Name.size() >= 7 &&
                             ELFName.starts_with(Name));
}

uint64_t offsetInSection(const Image &Memory, uint64_t Address) {
  return Address - std::prev(Memory.sections().upper_bound(Address))->first;
}

Expected<DescribedFunction> readFunction(const Image &Memory, uint64_t Code,
                                         uint64_t Record) {
  if (Memory.bytesAt(Code).empty() || Memory.bytesAt(Record).empty())
    return createStringError("the index points outside the file");
  DescribedFunction Result;
  Result.Name = Memory.nameOf(Code);
  Result.Address = Memory.file().isRelocatableObject()
                       ? offsetInSection(Memory, Code)
                       : Code;
  ArrayRef<uint8_t> Bytes = Memory.bytesAt(Record);
  frametable::Decoded Decoded = frametable::decode(Bytes.data(), Bytes.size());
  if (Decoded.Error == frametable::DecodeError::UnknownVersion)
    return createStringError("the record of '" + Result.Name +
                             "' has unknown version " + Twine(Decoded.Version) +
                             "; this tool reads version " +
                             Twine(frametable::Version));
  if (Decoded.Error != frametable::DecodeError::None)
    return createStringError("the record of '" + Result.Name +
                             "' is malformed");
  Result.Frame = std::move(Decoded.Value);
  return Result;
}

Error readIndex(const Image &Memory, const Image::Section &Index, Table &Into) {
  if (Index.Bytes.size() % sizeof(StillIndexEntry) != 0)
    return createStringError("the index ends in the middle of an entry");
  auto Follow = [&](size_t At) {
    auto Offset =
        static_cast<int32_t>(support::endian::read32le(&Index.Bytes[At]));
    return Index.Address + At + Offset;
  };
  for (size_t At = 0; At < Index.Bytes.size(); At += sizeof(StillIndexEntry)) {
    // Linkers may pad with zeros.
    if (support::endian::read64le(&Index.Bytes[At]) == 0)
      continue;
    if (Error Failure =
            readFunction(Memory,
                         Follow(At + offsetof(StillIndexEntry, function)),
                         Follow(At + offsetof(StillIndexEntry, record)))
                .moveInto(Into.Functions.emplace_back()))
      return Failure;
  }
  Into.IndexBytes += Index.Bytes.size();
  return Error::success();
}

} // namespace

Expected<Table> readTable(const Image &Memory) {
  Table Result;
  Result.Format = Memory.file().getFileFormatName();
  Result.Registers = Memory.target().Registers;
  for (const auto &[_, S] : Memory.sections()) {
    if (isSection(Memory, S.Name, frametable::RecordSection))
      Result.RecordBytes += S.Bytes.size();
    if (isSection(Memory, S.Name, frametable::IndexSection))
      if (Error Failure = readIndex(Memory, S, Result))
        return Failure;
  }
  if (Error Failure = readOCamlSites(Memory).moveInto(Result.OCamlSites))
    return Failure;
  return Result;
}

} // namespace stillpoint::dump
