#include "base/os/ProgramMemory.h"

#include "arch/Processor.h"
#include "base/os/System.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <vector>

#include <malloc.h>

#ifdef _WIN32
#include <windows.h>

#include <psapi.h>
#else
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/uio.h>
#endif

namespace stillpoint::os {

/// Zero if the word is not mapped.
static uintptr_t peek(uintptr_t Address) {
  uintptr_t Word = 0;
  readIfMapped({&Address, 1}, sizeof(Word), &Word);
  return Word;
}

#ifdef _WIN32

void readIfMapped(std::span<const uintptr_t> Pieces, size_t PieceBytes,
                  void *Buffer) {
  for (auto *Next = static_cast<char *>(Buffer); !Pieces.empty();) {
    auto Read = [&](size_t Count) {
      return ReadProcessMemory(GetCurrentProcess(),
                               reinterpret_cast<void *>(Pieces.front()), Next,
                               Count * PieceBytes, nullptr);
    };
    // Each call is slow, so one takes all the pieces that are in a row.
    size_t Count = 1;
    while (Count < Pieces.size() &&
           Pieces[Count] == Pieces[Count - 1] + PieceBytes)
      ++Count;
    if (!Read(Count)) {
      Count = 1;
      if (!Read(Count))
        std::memset(Next, 0, PieceBytes);
    }
    Pieces = Pieces.subspan(Count);
    Next += Count * PieceBytes;
  }
}

namespace {

/// The loaded images. A pause cannot ask the loader for them, since a thread
/// that is exiting holds the loader's lock while it waits for that pause.
class ImageList {
public:
  /// The list outlives the destructors, any of which may collect.
  static ImageList &get() {
    static auto *Only = new ImageList;
    return *Only;
  }

  /// An image is not unmapped while \p Visit has it.
  template <typename Visitor> void forEach(Visitor Visit) {
    AcquireSRWLockShared(&Lock);
    std::ranges::for_each(Images, Visit);
    ReleaseSRWLockShared(&Lock);
  }

private:
  /// The start of what the loader tells of an image.
  struct Notice {
    ULONG Flags;
    const void *FullName, *Name;
    HMODULE Image;
  };
  using Listener = void (*)(ULONG Reason, const Notice *, void *);
  static constexpr ULONG Loaded = 1;

  template <typename Signature> static Signature *loaders(const char *Name) {
    return std::bit_cast<Signature *>(
        GetProcAddress(GetModuleHandleW(L"ntdll.dll"), Name));
  }

  ImageList() {
    static void *Cookie = nullptr;
    if (loaders<LONG(ULONG, Listener, void *, void **)>(
            "LdrRegisterDllNotification")(0, update, this, &Cookie) != 0)
      fatal("cannot follow the loading of libraries");
    // This code goes when its own image does.
    std::atexit(
        [] { loaders<LONG(void *)>("LdrUnregisterDllNotification")(Cookie); });
    AcquireSRWLockExclusive(&Lock);
    for (DWORD Needed = 0, Room = 0; Room == 0 || Room < Needed;) {
      Images.resize(Images.size() + 1);
      Room = Images.size() * sizeof(HMODULE);
      if (!K32EnumProcessModules(GetCurrentProcess(), Images.data(), Room,
                                 &Needed))
        fatal("cannot list the loaded libraries");
      Images.resize(Needed / sizeof(HMODULE));
    }
    ReleaseSRWLockExclusive(&Lock);
  }

  static void update(ULONG Reason, const Notice *Told, void *List) {
    auto &Self = *static_cast<ImageList *>(List);
    AcquireSRWLockExclusive(&Self.Lock);
    std::erase(Self.Images, Told->Image);
    if (Reason == Loaded)
      Self.Images.push_back(Told->Image);
    ReleaseSRWLockExclusive(&Self.Lock);
  }

  /// Guards the images.
  SRWLOCK Lock = SRWLOCK_INIT;
  std::vector<HMODULE> Images;
};

} // namespace

// Making the list takes the loader's lock, so it must precede the first pause.
[[gnu::constructor]] static void listImages() { ImageList::get(); }

/// Calls \p Visit with the base and headers of each image, which stays loaded.
template <typename Visitor> static void forEachImage(Visitor Visit) {
  ImageList::get().forEach([&](HMODULE Image) {
    const auto Base = reinterpret_cast<uintptr_t>(Image);
    Visit(Base,
          *reinterpret_cast<IMAGE_NT_HEADERS *>(
              Base + reinterpret_cast<IMAGE_DOS_HEADER *>(Base)->e_lfanew));
  });
}

void forEachStaticRange(RangeFn Visit) {
  forEachImage([&](uintptr_t Base, IMAGE_NT_HEADERS &Headers) {
    for (const IMAGE_SECTION_HEADER &Section :
         std::span(IMAGE_FIRST_SECTION(&Headers),
                   Headers.FileHeader.NumberOfSections))
      if (Section.Characteristics & IMAGE_SCN_MEM_WRITE)
        Visit(Base + Section.VirtualAddress,
              Base + Section.VirtualAddress + Section.Misc.VirtualSize);
  });
}

ThreadStorage threadStorage() {
  return {reinterpret_cast<uintptr_t>(NtCurrentTeb()), 0};
}

void forEachThreadRange(ThreadStorage Owner, RangeFn Visit) {
  // These are the offsets in a 64-bit thread environment block.
  constexpr uintptr_t Blocks = 0x58, Slots = 0x1480, MoreSlots = 0x1780;
  constexpr size_t WordBytes = sizeof(uintptr_t);
  // That block itself is mapped for as long as its thread lives.
  auto Field = [&](uintptr_t Offset) {
    return *reinterpret_cast<volatile uintptr_t *>(Owner.Descriptor + Offset);
  };
  Visit(Owner.Descriptor + Slots, Owner.Descriptor + Slots + (64 * WordBytes));
  if (const uintptr_t More = Field(MoreSlots))
    Visit(More, More + (1024 * WordBytes));
  forEachImage([&](uintptr_t Base, IMAGE_NT_HEADERS &Headers) {
    const DWORD Offset =
        Headers.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_TLS]
            .VirtualAddress;
    if (Offset == 0)
      return;
    const auto &Locals =
        *reinterpret_cast<IMAGE_TLS_DIRECTORY *>(Base + Offset);
    const DWORD Index = *reinterpret_cast<DWORD *>(Locals.AddressOfIndex);
    if (const uintptr_t Block = peek(Field(Blocks) + (Index * WordBytes)))
      Visit(Block, Block + Locals.EndAddressOfRawData -
                       Locals.StartAddressOfRawData + Locals.SizeOfZeroFill);
  });
}

size_t mallocSize(void *Block) { return _msize(Block); }

#else

/// Copies the first few pieces, and returns how many. If that is none, the
/// first is not mapped.
static size_t readSome(std::span<const uintptr_t> Pieces, size_t PieceBytes,
                       char *Buffer) {
  std::array<iovec, 64> Runs; // NOLINT(*-member-init)
  size_t RunCount = 0;
  size_t Taken = 0;
  for (; Taken < Pieces.size(); ++Taken) {
    if (Taken != 0 && Pieces[Taken] == Pieces[Taken - 1] + PieceBytes)
      Runs[RunCount - 1].iov_len += PieceBytes;
    else if (RunCount < Runs.size())
      Runs[RunCount++] = {reinterpret_cast<void *>(Pieces[Taken]), PieceBytes};
    else
      break;
  }
  const iovec Target{Buffer, Taken * PieceBytes};
  // The process's own number is no use once its first thread has exited.
  const ssize_t Read = process_vm_readv(static_cast<pid_t>(threadId()), &Target,
                                        1, Runs.data(), RunCount, 0);
  if (Read >= 0 || errno == EFAULT)
    return std::max<ssize_t>(Read, 0) / PieceBytes;

  // Sandboxes and emulators refuse that call. This way is safe unless another
  // thread unmaps the page just now, or the page is mapped but unreadable.
  if (msync(reinterpret_cast<void *>(Pieces.front() & -pageSize()), 1,
            MS_ASYNC) != 0)
    return 0;
  std::memcpy(Buffer, reinterpret_cast<void *>(Pieces.front()), PieceBytes);
  return 1;
}

void readIfMapped(std::span<const uintptr_t> Pieces, size_t PieceBytes,
                  void *Buffer) {
  for (auto *Next = static_cast<char *>(Buffer); !Pieces.empty();) {
    size_t Done = readSome(Pieces, PieceBytes, Next);
    if (Done == 0) {
      std::memset(Next, 0, PieceBytes);
      Done = 1;
    }
    Pieces = Pieces.subspan(Done);
    Next += Done * PieceBytes;
  }
}

/// Calls \p Visit with each image and each of its segments.
template <typename Visitor> static void forEachSegment(Visitor Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Image, size_t, void *Erased) {
        for (const auto &Part : std::span(Image->dlpi_phdr, Image->dlpi_phnum))
          (*static_cast<Visitor *>(Erased))(*Image, Part);
        return 0;
      },
      &Visit);
}

void forEachStaticRange(RangeFn Visit) {
  forEachSegment([&](const dl_phdr_info &Image, const ElfW(Phdr) & Part) {
    if (Part.p_type != PT_LOAD || !(Part.p_flags & PF_W))
      return;
    uintptr_t Begin = Part.p_vaddr;
    const uintptr_t End = Begin + Part.p_memsz;
    // Much of a large library's data is read-only once it has been relocated.
    for (const auto &Other : std::span(Image.dlpi_phdr, Image.dlpi_phnum))
      if (Other.p_type == PT_GNU_RELRO && Other.p_vaddr == Begin)
        Begin = std::min<uintptr_t>(End, Begin + Other.p_memsz);
    Visit(Image.dlpi_addr + Begin, Image.dlpi_addr + End);
  });
}

ThreadStorage threadStorage() {
  return {reinterpret_cast<uintptr_t>(pthread_self()),
          static_cast<uintptr_t>(threadPointer())};
}

/// glibc keeps the values of each 32 keys in a block. The first block is in the
/// thread's descriptor, and the table of all the blocks follows it. So that
/// table is known by its first entry, which points to just below itself.
static void forEachKeyBlock(uintptr_t Descriptor, RangeFn Visit) {
  constexpr uintptr_t Blocks = 32, BlockBytes = 32 * 2 * sizeof(uintptr_t);
  static const uintptr_t TableOffset = [] {
    constexpr uintptr_t LargestDescriptor = 2048;
    const uintptr_t Own = threadStorage().Descriptor;
    for (uintptr_t At = BlockBytes; At < LargestDescriptor; At += sizeof(At))
      if (peek(Own + At) == Own + At - BlockBytes)
        return At;
    return uintptr_t{0};
  }();
  if (TableOffset == 0)
    return;
  const auto *Table = reinterpret_cast<uintptr_t *>(Descriptor + TableOffset);
  for (const uintptr_t &Entry : std::span(Table, Blocks))
    if (const uintptr_t Block = __atomic_load_n(&Entry, __ATOMIC_RELAXED))
      Visit(Block, Block + BlockBytes);
}

// The thread's dynamic thread vector (Drepper, "ELF Handling For Thread-Local
// Storage") has two words for each module, and its length before the first.
void forEachThreadRange(ThreadStorage Owner, RangeFn Visit) {
  forEachKeyBlock(Owner.Descriptor, Visit);
  constexpr uintptr_t EntryBytes = 2 * sizeof(uintptr_t);
  const uintptr_t Vector = __atomic_load_n(
      reinterpret_cast<uintptr_t *>(Owner.Pointer) + arch::ThreadVectorWord,
      __ATOMIC_RELAXED);
  std::vector<uintptr_t> Entries = {Vector - EntryBytes};
  std::vector<size_t> Sizes = {0};
  forEachSegment([&](const dl_phdr_info &Image, const ElfW(Phdr) & Part) {
    if (Part.p_type != PT_TLS)
      return;
    Entries.push_back(Vector + (Image.dlpi_tls_modid * EntryBytes));
    Sizes.push_back(Part.p_memsz);
  });
  std::vector<uintptr_t> Blocks(Entries.size());
  readIfMapped(Entries, sizeof(uintptr_t), Blocks.data());
  const uintptr_t Length = Blocks.front();
  for (size_t I = 1; I < Entries.size(); ++I)
    if ((Entries[I] - Vector) / EntryBytes <= Length && Blocks[I] != 0 &&
        Blocks[I] != UINTPTR_MAX)
      Visit(Blocks[I], Blocks[I] + Sizes[I]);
}

size_t mallocSize(void *Block) { return malloc_usable_size(Block); }

#endif

} // namespace stillpoint::os
