#include "frametable/Encoding.h"

#include <algorithm>
#include <bit>

namespace stillpoint::frametable {
namespace {

constexpr unsigned WordBytes = 8;
constexpr unsigned VersionBits = 4;
constexpr unsigned MaxRegisters = 31;

/// The high half of a record's first byte.
enum FunctionFlags : uint8_t {
  UsesFramePointer = 1,
  HasObjects = 2,
  /// The return address and saved registers are not in the usual order.
  HasSaveOffsets = 4,
};

/// The low bits of a site's first number, below its mask of registers.
enum SiteFlags : uint8_t { HasSlotMask = 1, HasExtras = 2 };
constexpr unsigned SiteFlagBits = 2;

/// The kinds of list that may follow a site's masks.
enum ExtraFlags : uint8_t { HasOtherRoots = 1, HasDerived = 2, HasHandler = 4 };

bool fitsSlotMask(Location L) {
  return L.Base == Location::StackPointer && L.Offset >= 0 &&
         L.Offset % WordBytes == 0 && L.Offset / WordBytes < 64;
}

/// The order below the return address in which a record without HasSaveOffsets
/// has its saved registers. It suits x86-64, but it is part of the format on
/// every processor, since a record does not say which it is for.
constexpr std::array<unsigned, 6> UsualSaveOrder = {5, 2, 1, 4, 3, 0};

/// Where that puts \p Register, given which registers are saved.
uint64_t usualSaveOffset(uint64_t Saved, unsigned Register) {
  uint64_t Offset = WordBytes;
  for (unsigned Next : UsualSaveOrder) {
    Offset += (Saved >> Next & 1) * WordBytes;
    if (Next == Register)
      return Offset;
  }
  return 0;
}

class Encoder {
public:
  explicit Encoder(RecordSink &Sink) : Sink(Sink) {}

  void function(const Function &F) {
    uint64_t Saved = 0;
    for (const SavedRegister &S : F.Saved)
      Saved |= uint64_t{1} << S.Register;
    bool Usual = F.ReturnAddressBelowCFA == WordBytes &&
                 std::ranges::all_of(F.Saved, [&](const SavedRegister &S) {
                   return S.BytesBelowCFA == usualSaveOffset(Saved, S.Register);
                 });
    unsigned Flags = (F.UsesFramePointer ? UsesFramePointer : 0) |
                     (F.Objects.empty() ? 0 : HasObjects) |
                     (Usual ? 0 : HasSaveOffsets);
    Sink.byte(Version | Flags << VersionBits);
    number(F.FrameSize / WordBytes);
    number(Saved);
    if (!Usual) {
      number(F.ReturnAddressBelowCFA / WordBytes);
      for (const SavedRegister &S : F.Saved)
        number(S.BytesBelowCFA / WordBytes);
    }
    if (!F.Objects.empty())
      number(F.Objects.size());
    for (const StackObject &O : F.Objects)
      object(O);
    number(F.Sites.size());
    for (size_t I = 0; I < F.Sites.size(); ++I)
      site(F.Sites[I], I);
  }

private:
  void number(uint64_t Value) {
    for (; Value >= 0x80; Value >>= 7)
      Sink.byte(Value | 0x80);
    Sink.byte(Value);
  }

  void location(Location L) {
    uint64_t Magnitude = L.Offset < 0 ? -L.Offset : L.Offset;
    number(Magnitude << 3 | (L.Offset < 0 ? 4 : 0) | L.Base);
  }

  void object(const StackObject &O) {
    number(O.Count << 2 | O.Contents);
    location(O.Start);
    if (O.Contents == StackObject::References && O.Count > 1)
      number(O.Stride / WordBytes);
  }

  void site(const Site &S, size_t Index) {
    uint64_t Registers = 0;
    uint64_t Slots = 0;
    std::vector<Location> Others;
    for (Location L : S.Roots) {
      if (L.Base == Location::Register)
        Registers |= uint64_t{1} << L.Offset;
      else if (fitsSlotMask(L))
        Slots |= uint64_t{1} << L.Offset / WordBytes;
      else
        Others.push_back(L);
    }
    unsigned Extras = (Others.empty() ? 0 : HasOtherRoots) |
                      (S.Derived.empty() ? 0 : HasDerived) |
                      (S.HandlerOffset ? HasHandler : 0);
    Sink.returnAddress(Index);
    number(Registers << SiteFlagBits | (Slots ? HasSlotMask : 0) |
           (Extras ? HasExtras : 0));
    if (Slots)
      number(Slots);
    if (Extras)
      number(Extras);
    if (!Others.empty())
      number(Others.size());
    for (Location L : Others)
      location(L);
    if (!S.Derived.empty())
      number(S.Derived.size());
    for (const DerivedPointer &D : S.Derived) {
      location(D.Derived);
      location(D.Base);
    }
    if (S.HandlerOffset)
      Sink.handler(Index);
  }

  RecordSink &Sink;
};

/// After a read past the limit every number is zero, so decoding winds down.
class Decoder {
public:
  Decoder(const uint8_t *Record, size_t Limit) : Record(Record), Limit(Limit) {}

  Decoded run() {
    Decoded Result;
    unsigned First = byte();
    Result.Version = First & ((1U << VersionBits) - 1);
    if (Result.Version == Version)
      Result.Value = function(First >> VersionBits);
    if (Malformed)
      Result.Error = DecodeError::Malformed;
    else if (Result.Version != Version)
      Result.Error = DecodeError::UnknownVersion;
    Result.Bytes = Position;
    return Result;
  }

private:
  uint8_t byte() {
    Malformed |= Position == Limit;
    return Malformed ? 0 : Record[Position++];
  }

  uint64_t number() {
    uint64_t Value = 0;
    for (unsigned Shift = 0; Shift < 64; Shift += 7) {
      uint64_t Byte = byte();
      Value |= (Byte & 0x7f) << Shift;
      if (Byte < 0x80)
        return Value;
    }
    Malformed = true;
    return 0;
  }

  /// Calls \p Read as many times as the next number says.
  template <typename ReadFn> void list(ReadFn Read) {
    for (uint64_t Left = number(); Left > 0 && !Malformed; --Left)
      Read();
  }

  template <typename VisitFn>
  static void eachBit(uint64_t Mask, VisitFn Visit) {
    for (; Mask != 0; Mask &= Mask - 1)
      Visit(std::countr_zero(Mask));
  }

  Location location() {
    uint64_t Bits = number();
    auto Magnitude = static_cast<int64_t>(Bits >> 3);
    Location L{static_cast<Location::Kind>(Bits & 3),
               Bits & 4 ? -Magnitude : Magnitude};
    Malformed |= L.Base == Location::Register &&
                 static_cast<uint64_t>(L.Offset) >= MaxRegisters;
    return L;
  }

  Function function(unsigned Flags) {
    Function F;
    F.UsesFramePointer = Flags & UsesFramePointer;
    F.FrameSize = number() * WordBytes;
    uint64_t Saved = number();
    Malformed |= Saved >> MaxRegisters != 0;
    if (Flags & HasSaveOffsets)
      F.ReturnAddressBelowCFA = number() * WordBytes;
    eachBit(Saved, [&](unsigned Register) {
      F.Saved.push_back({Register, Flags & HasSaveOffsets
                                       ? number() * WordBytes
                                       : usualSaveOffset(Saved, Register)});
    });
    if (Flags & HasObjects)
      list([&] { F.Objects.push_back(object()); });
    list([&] {
      F.Sites.push_back(
          site(F.Sites.empty() ? 0 : F.Sites.back().ReturnOffset));
    });
    return F;
  }

  StackObject object() {
    StackObject O;
    uint64_t Head = number();
    O.Contents = static_cast<StackObject::Kind>(Head & 3);
    O.Count = Head >> 2;
    O.Start = location();
    if (O.Contents == StackObject::References && O.Count > 1)
      O.Stride = number() * WordBytes;
    Malformed |= O.Contents > StackObject::Chain;
    return O;
  }

  Site site(uint64_t Previous) {
    Site S;
    S.ReturnOffset = Previous + number();
    uint64_t Head = number();
    Malformed |= Head >> SiteFlagBits >> MaxRegisters != 0;
    eachBit(Head >> SiteFlagBits, [&](int64_t Register) {
      S.Roots.push_back({Location::Register, Register});
    });
    eachBit(Head & HasSlotMask ? number() : 0, [&](int64_t Slot) {
      S.Roots.push_back({Location::StackPointer, Slot * WordBytes});
    });
    uint64_t Extras = Head & HasExtras ? number() : 0;
    if (Extras & HasOtherRoots)
      list([&] { S.Roots.push_back(location()); });
    if (Extras & HasDerived)
      list([&] { S.Derived.push_back({location(), location()}); });
    if (Extras & HasHandler)
      S.HandlerOffset = number();
    std::ranges::sort(S.Roots);
    return S;
  }

  const uint8_t *Record;
  size_t Limit;
  size_t Position = 0;
  bool Malformed = false;
};

} // namespace

void encode(const Function &F, RecordSink &Sink) { Encoder(Sink).function(F); }

Decoded decode(const uint8_t *Record, size_t Limit) {
  return Decoder(Record, Limit).run();
}

} // namespace stillpoint::frametable
