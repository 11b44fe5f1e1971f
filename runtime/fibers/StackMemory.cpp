#include "fibers/StackMemory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <vector>

#ifndef _WIN32
#include <sys/mman.h>
#endif

namespace stillpoint {
namespace {

constexpr size_t SmallestFiberStack = size_t{64} * 1024;
constexpr size_t LargestFiberStack = size_t{1} << 40;

[[noreturn]] void reportNoStack(size_t Bytes) {
  fatal("no memory for a fiber's stack of %zu bytes", Bytes);
}

#ifdef _WIN32

/// All of it is committed: under Wine, guard pages do not grow such a stack.
uintptr_t takeStack(size_t Size) {
  auto *Base = static_cast<char *>(os::reserve(StackMemory::GuardBytes + Size));
  if (!Base)
    reportNoStack(Size);
  char *Low = Base + StackMemory::GuardBytes;
  if (!os::commit(Low, Size))
    reportNoStack(Size);
  return reinterpret_cast<uintptr_t>(Low);
}

void returnStack(uintptr_t Low, size_t Size) {
  os::release(reinterpret_cast<void *>(Low - StackMemory::GuardBytes),
              StackMemory::GuardBytes + Size);
}

#else

/// Stacks are cut from slabs, because a process may have only 65,530 mappings.
class StackPool {
public:
  static StackPool &get() {
    static StackPool *const Pool = [] {
      os::atFork([] { get().Lock.lock(); }, [] { get().Lock.unlock(); },
                 [] { get().Lock.unlock(); });
      return new StackPool;
    }();
    return *Pool;
  }

  uintptr_t take(size_t Size) {
    std::lock_guard Hold(Lock);
    SizeClass &Class = Classes[std::countr_zero(Size)];
    std::vector<uintptr_t> &Free = Class.Warm.empty() ? Class.Cold : Class.Warm;
    if (Free.empty())
      return cut(Class, Size);
    uintptr_t Low = Free.back();
    Free.pop_back();
    return Low;
  }

  void give(uintptr_t Low, size_t Size) {
    std::lock_guard Hold(Lock);
    SizeClass &Class = Classes[std::countr_zero(Size)];
    if ((Class.Warm.size() + 1) * Size <= SlabBytes) {
      Class.Warm.push_back(Low);
      return;
    }
    os::discard(reinterpret_cast<void *>(Low), Size);
    Class.Cold.push_back(Low);
  }

private:
  /// Also the most that the warm stacks of one size can hold on to.
  static constexpr size_t SlabBytes = size_t{64} << 20;
  /// Each costs two mappings. Stacks past these rely on polls alone.
  static constexpr unsigned MaxProtectedGuards = 8192;

  struct SizeClass {
    std::vector<uintptr_t> Warm; ///< Free, with the pages that they touched.
    std::vector<uintptr_t> Cold; ///< Free, with none.
    char *Uncut = nullptr;
    size_t UncutStacks = 0;
  };

  uintptr_t cut(SizeClass &Class, size_t Size) {
    const size_t Stride = StackMemory::GuardBytes + Size;
    if (Class.UncutStacks == 0) {
      Class.UncutStacks = std::max<size_t>(1, SlabBytes / Size);
      Class.Uncut = static_cast<char *>(os::map(Class.UncutStacks * Stride));
      if (!Class.Uncut)
        reportNoStack(Size);
      os::adviseHugePages(Class.Uncut, Class.UncutStacks * Stride, false);
    }
    char *Guard = Class.Uncut + --Class.UncutStacks * Stride;
    installGuard(Guard);
    return reinterpret_cast<uintptr_t>(Guard + StackMemory::GuardBytes);
  }

  void installGuard(void *Guard) {
#ifdef __linux__
    constexpr int AdviseGuardInstall = 102; // Since 6.13; takes no mapping.
    if (madvise(Guard, StackMemory::GuardBytes, AdviseGuardInstall) == 0)
      return;
#endif
    if (ProtectedGuards < MaxProtectedGuards &&
        mprotect(Guard, StackMemory::GuardBytes, PROT_NONE) == 0)
      ++ProtectedGuards;
  }

  std::mutex Lock;
  std::array<SizeClass, std::bit_width(LargestFiberStack)> Classes;
  unsigned ProtectedGuards = 0;
};

uintptr_t takeStack(size_t Size) { return StackPool::get().take(Size); }
void returnStack(uintptr_t Low, size_t Size) {
  StackPool::get().give(Low, Size);
}

#endif

size_t roundStackSize(size_t Bytes) {
  if (Bytes > LargestFiberStack)
    reportNoStack(Bytes);
  return std::bit_ceil(std::max(Bytes, SmallestFiberStack));
}

} // namespace

StackMemory::StackMemory(size_t Bytes)
    : Size(roundStackSize(Bytes)), Low(takeStack(Size)) {}

StackMemory::~StackMemory() { returnStack(Low, Size); }

} // namespace stillpoint
