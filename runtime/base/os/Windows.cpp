// The OS layer for Windows 8 and later.
#include "base/os/System.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csetjmp>
#include <cstring>
#include <memory>
#include <utility>

#include <process.h>
#include <windows.h>

/// The image's slot in each thread's array of thread-local blocks.
extern "C" unsigned long _tls_index;

namespace stillpoint::os {
namespace {

constexpr ULONG FaultStackBytes = 16 * 1024;

void (*FaultHandler)(uintptr_t Address);

void (*FaultExplainer)(const Fault &);

LONG WINAPI onFault(EXCEPTION_POINTERS *Raised) {
  const EXCEPTION_RECORD &Record = *Raised->ExceptionRecord;
  if (Record.ExceptionCode == EXCEPTION_STACK_OVERFLOW)
    FaultHandler(threadStack().Low);
  else if (Record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION)
    FaultHandler(Record.ExceptionInformation[1]);
  if (FaultExplainer && Record.ExceptionCode == EXCEPTION_ACCESS_VIOLATION)
    FaultExplainer(
        {Record.ExceptionInformation[1],
         Record.ExceptionInformation[1] == UINTPTR_MAX,
         reinterpret_cast<uintptr_t>(Record.ExceptionAddress),
         {&Raised->ContextRecord->Rax, &Raised->ContextRecord->Rip}});
  return EXCEPTION_CONTINUE_SEARCH;
}

NT_TIB &threadBlock() { return *reinterpret_cast<NT_TIB *>(NtCurrentTeb()); }

} // namespace

ErrorGuard::ErrorGuard() : LastError(GetLastError()) { Errno = errno; }

ErrorGuard::~ErrorGuard() {
  errno = Errno;
  SetLastError(LastError);
}

size_t pageSize() {
  static const size_t Bytes = [] {
    SYSTEM_INFO Info;
    GetSystemInfo(&Info);
    return Info.dwPageSize;
  }();
  return Bytes;
}

void *reserve(size_t Bytes, size_t Alignment) {
  if (Bytes > SIZE_MAX - Alignment)
    return nullptr;
  // A reservation cannot be trimmed, so the slack stays until release.
  void *Raw =
      VirtualAlloc(nullptr, Bytes + Alignment - 1, MEM_RESERVE, PAGE_NOACCESS);
  return reinterpret_cast<void *>(
      (reinterpret_cast<uintptr_t>(Raw) + Alignment - 1) & -Alignment);
}

bool commit(void *Address, size_t Bytes) {
  return Bytes == 0 || VirtualAlloc(Address, Bytes, MEM_COMMIT, PAGE_READWRITE);
}

void *map(size_t Bytes, size_t Alignment) {
  void *Address = reserve(Bytes, Alignment);
  if (!Address || commit(Address, Bytes))
    return Address;
  release(Address, Bytes);
  return nullptr;
}

void discard(void *Address, size_t Bytes) {
  if (Bytes == 0 || !VirtualFree(Address, Bytes, MEM_DECOMMIT))
    std::memset(Address, 0, Bytes);
  else if (!commit(Address, Bytes))
    fatal("out of memory: the system took back pages that were in use");
}

void release(void *Address, size_t /*Bytes*/) {
  MEMORY_BASIC_INFORMATION Region;
  if (VirtualQuery(Address, &Region, sizeof(Region)))
    VirtualFree(Region.AllocationBase, 0, MEM_RELEASE);
}

void forbid(void *Address, size_t Bytes) {
  VirtualFree(Address, Bytes, MEM_DECOMMIT);
}

bool isMapped(const void *Address) {
  const ErrorGuard Errors;
  MEMORY_BASIC_INFORMATION Region;
  return VirtualQuery(Address, &Region, sizeof(Region)) != 0 &&
         Region.State != MEM_FREE;
}

void adviseHugePages(void * /*Address*/, size_t /*Bytes*/, bool /*Wanted*/) {}

uint64_t usableMemory() {
  MEMORYSTATUSEX Status{};
  Status.dwLength = sizeof(Status);
  GlobalMemoryStatusEx(&Status);
  return Status.ullTotalPhys;
}

unsigned usableCores() {
  static const unsigned Cores = [] {
    DWORD_PTR Process = 0;
    DWORD_PTR System = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &Process, &System);
    return std::max(std::popcount(Process), 1);
  }();
  return Cores;
}

bool hasCoreQuota() { return false; }

intptr_t threadPointer() {
  constexpr unsigned ThreadLocalArray = 0x58;
  return reinterpret_cast<intptr_t *>(
      __readgsqword(ThreadLocalArray))[_tls_index];
}

uint64_t threadId() { return GetCurrentThreadId(); }
uint64_t waitsOfThread() { return 0; }

std::string threadName(uint64_t /*Id*/) { return {}; }

StackBounds threadStack() {
  // The lowest pages are the guard and what a fault handler is promised.
  constexpr uintptr_t GuardBytes = (3 * 4096) + FaultStackBytes;
  MEMORY_BASIC_INFORMATION Region;
  VirtualQuery(&Region, &Region, sizeof(Region));
  return {reinterpret_cast<uintptr_t>(Region.AllocationBase) + GuardBytes,
          reinterpret_cast<uintptr_t>(threadBlock().StackBase)};
}

StackBounds declareStack(StackBounds Next) {
  auto Swap = [](void *&Field, uintptr_t Value) {
    return reinterpret_cast<uintptr_t>(
        std::exchange(Field, reinterpret_cast<void *>(Value)));
  };
  return {Swap(threadBlock().StackLimit, Next.Low),
          Swap(threadBlock().StackBase, Next.High)};
}

bool startThread(std::function<void()> Run, bool /*TakesSignals*/) {
  auto Main = [](void *Erased) {
    std::unique_ptr<std::function<void()>> Owned(
        static_cast<std::function<void()> *>(Erased));
    (*Owned)();
    return 0U;
  };
  auto *Message = new std::function(std::move(Run));
  uintptr_t Handle = _beginthreadex(nullptr, 0, Main, Message, 0, nullptr);
  if (Handle != 0)
    CloseHandle(reinterpret_cast<HANDLE>(Handle));
  else
    delete Message;
  return Handle != 0;
}

void atThreadExit(void (*Run)(void *), void *Argument) {
  static const DWORD Slot = FlsAlloc(Run);
  if (Slot == FLS_OUT_OF_INDEXES)
    fatal("cannot allocate a fiber-local slot");
  FlsSetValue(Slot, Argument);
}

void atFork(void (* /*Prepare*/)(), void (* /*Parent*/)(),
            void (* /*Child*/)()) {}

// FlushProcessWriteBuffers would do, but some versions of Wine ignore it.
bool enableFenceAllThreads() { return false; }
void fenceAllThreads() {}

void watchFaults(void (*Handler)(uintptr_t Address)) {
  FaultHandler = Handler;
  AddVectoredExceptionHandler(0, onFault);
}

void explainFaults(void (*Explain)(const Fault &)) { FaultExplainer = Explain; }

void *addFaultStack() {
  ULONG Bytes = FaultStackBytes;
  SetThreadStackGuarantee(&Bytes);
  return nullptr;
}

void removeFaultStack(void * /*Memory*/) {}

uintptr_t jumpTarget(const void *JumpBuffer) {
  return static_cast<const _JUMP_BUFFER *>(JumpBuffer)->Rsp;
}

// A jump unwinds here, and so tells each frame's personality instead.
void beginJumpWatch(JumpWatch & /*Watch*/, void (* /*Skipped*/)(void *),
                    void * /*Argument*/) {}
void endJumpWatch(JumpWatch & /*Watch*/) {}
void *exchangeJumpWatches(void * /*Next*/) { return nullptr; }

// The runtime is linked into each image that has managed code, and goes with
// it.
bool outlivesDestructors(const void *Address) {
  return codeOrigin(reinterpret_cast<uintptr_t>(Address)).has_value();
}

std::optional<CodeOrigin> codeOrigin(uintptr_t Address) {
  HMODULE Image = nullptr;
  if (!GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                              GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                          reinterpret_cast<const char *>(Address), &Image))
    return std::nullopt;
  std::string File(MAX_PATH, '\0');
  File.resize(GetModuleFileNameA(Image, File.data(), File.size()));
  return CodeOrigin{File, Address - reinterpret_cast<uintptr_t>(Image)};
}

std::optional<std::string>
outputOf(const std::vector<std::string> & /*Command*/) {
  return std::nullopt;
}

} // namespace stillpoint::os
