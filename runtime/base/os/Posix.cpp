// The OS layer for Linux, and where nothing better exists for any POSIX system.
#include "arch/Processor.h"
#include "base/os/ControlGroup.h"
#include "base/os/System.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#ifdef __linux__
#include <link.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#else
extern char **environ;
#endif

namespace stillpoint::os {
namespace {

constexpr int AnonymousMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr size_t FaultStackBytes = size_t{64} * 1024;

const ControlGroupLimits &controlGroupLimits() {
  static const ControlGroupLimits Limits = readControlGroupLimits();
  return Limits;
}

void *mapAligned(size_t Bytes, size_t Alignment, int Protection) {
  size_t Slack = std::max(Alignment, pageSize()) - pageSize();
  if (Bytes > SIZE_MAX - Slack - pageSize())
    return nullptr;
  Bytes = (Bytes + pageSize() - 1) & -pageSize();
  void *Raw = mmap(nullptr, Bytes + Slack, Protection, AnonymousMapping, -1, 0);
  if (Raw == MAP_FAILED)
    return nullptr;
  size_t Before = -reinterpret_cast<uintptr_t>(Raw) & (Alignment - 1);
  char *Aligned = static_cast<char *>(Raw) + Before;
  if (Before != 0)
    munmap(Raw, Before);
  if (Before != Slack)
    munmap(Aligned + Bytes, Slack - Before);
  return Aligned;
}

void (*FaultHandler)(uintptr_t Address);

void (*FaultExplainer)(const Fault &);

/// For a signal's handler.
uintptr_t interruptedInstruction() {
  uintptr_t Found = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Result) {
        int WasInterrupted = 0;
        *static_cast<uintptr_t *>(Result) =
            _Unwind_GetIPInfo(Frame, &WasInterrupted);
        return WasInterrupted ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &Found);
  return Found;
}

void onFault(int Signal, siginfo_t *Info, void *Context) {
  const auto Address = reinterpret_cast<uintptr_t>(Info->si_addr);
  FaultHandler(Address);
  if (FaultExplainer && Info->si_code > 0) {
    const auto &Saved = static_cast<const ucontext_t *>(Context)->uc_mcontext;
    FaultExplainer(
        {Address,
         Info->si_code != SEGV_MAPERR && Info->si_code != SEGV_ACCERR,
         interruptedInstruction(),
         {reinterpret_cast<const uintptr_t *>(&Saved),
          sizeof(Saved) / sizeof(uintptr_t)}});
  }
  // SA_RESETHAND has restored the default. A real fault recurs by itself.
  if (Info->si_code <= 0)
    raise(Signal);
}

} // namespace

ErrorGuard::ErrorGuard() : Errno(errno) {}
ErrorGuard::~ErrorGuard() { errno = Errno; }

size_t pageSize() {
  static const size_t Bytes = sysconf(_SC_PAGESIZE);
  return Bytes;
}

void *reserve(size_t Bytes, size_t Alignment) {
  return mapAligned(Bytes, Alignment, PROT_NONE);
}

bool commit(void *Address, size_t Bytes) {
  return mprotect(Address, Bytes, PROT_READ | PROT_WRITE) == 0;
}

void *map(size_t Bytes, size_t Alignment) {
  return mapAligned(Bytes, Alignment, PROT_READ | PROT_WRITE);
}

void discard(void *Address, size_t Bytes) {
#ifdef __linux__
  bool Done = madvise(Address, Bytes, MADV_DONTNEED) == 0;
#else
  bool Done = mmap(Address, Bytes, PROT_READ | PROT_WRITE,
                   AnonymousMapping | MAP_FIXED, -1, 0) != MAP_FAILED;
#endif
  // Locked pages cannot be given back, but callers still count on zeros.
  if (!Done)
    std::memset(Address, 0, Bytes);
}

void release(void *Address, size_t Bytes) { munmap(Address, Bytes); }

uint64_t usableMemory() {
  return std::min<uint64_t>(sysconf(_SC_PHYS_PAGES) * pageSize(),
                            controlGroupLimits().MemoryBytes);
}

static uint64_t allowedCores() {
  static const uint64_t Cores = []() -> uint64_t {
#ifdef __linux__
    // The process's mask: the caller may have bound itself to one core.
    cpu_set_t Mask;
    if (sched_getaffinity(getpid(), sizeof(Mask), &Mask) == 0)
      return CPU_COUNT(&Mask);
#endif
    return sysconf(_SC_NPROCESSORS_ONLN);
  }();
  return Cores;
}

unsigned usableCores() {
  static const unsigned Cores =
      std::min(allowedCores(), controlGroupLimits().Cores);
  return Cores;
}

bool hasCoreQuota() { return usableCores() < allowedCores(); }

StackBounds declareStack(StackBounds /*Next*/) { return {}; }

bool startThread(std::function<void()> Run, bool TakesSignals) {
  auto Main = [](void *Erased) -> void * {
    std::unique_ptr<std::function<void()>> Owned(
        static_cast<std::function<void()> *>(Erased));
    (*Owned)();
    return nullptr;
  };
  sigset_t Blocked;
  sigset_t Previous;
  sigfillset(&Blocked);
  sigdelset(&Blocked, SIGSEGV);
  sigdelset(&Blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, TakesSignals ? nullptr : &Blocked, &Previous);
  pthread_t Handle{};
  auto *Message = new std::function(std::move(Run));
  bool Started = pthread_create(&Handle, nullptr, Main, Message) == 0;
  pthread_sigmask(SIG_SETMASK, &Previous, nullptr);
  if (Started)
    pthread_detach(Handle);
  else
    delete Message;
  return Started;
}

void atThreadExit(void (*Run)(void *), void *Argument) {
  static const pthread_key_t Key = [&] {
    pthread_key_t New{};
    if (pthread_key_create(&New, Run) != 0)
      fatal("cannot create a thread-specific key");
    return New;
  }();
  pthread_setspecific(Key, Argument);
}

void atFork(void (*Prepare)(), void (*Parent)(), void (*Child)()) {
  pthread_atfork(Prepare, Parent, Child);
}

void watchFaults(void (*Handler)(uintptr_t Address)) {
  struct sigaction Action{};
  sigaction(SIGSEGV, nullptr, &Action);
  if (Action.sa_handler != SIG_DFL)
    return;
  FaultHandler = Handler;
  Action.sa_sigaction = onFault;
  Action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  sigaction(SIGSEGV, &Action, nullptr);
}

void explainFaults(void (*Explain)(const Fault &)) { FaultExplainer = Explain; }

void *addFaultStack() {
  stack_t Spare{};
  if (!FaultHandler || sigaltstack(nullptr, &Spare) != 0 ||
      !(Spare.ss_flags & SS_DISABLE))
    return nullptr;
  Spare.ss_sp = std::malloc(FaultStackBytes);
  Spare.ss_size = FaultStackBytes;
  Spare.ss_flags = 0;
  if (Spare.ss_sp)
    sigaltstack(&Spare, nullptr);
  return Spare.ss_sp;
}

void removeFaultStack(void *Memory) {
  stack_t Spare{};
  if (Memory && sigaltstack(nullptr, &Spare) == 0 && Spare.ss_sp == Memory) {
    Spare.ss_flags = SS_DISABLE;
    sigaltstack(&Spare, nullptr);
  }
  std::free(Memory);
}

uintptr_t jumpTarget(const void *JumpBuffer) {
  // The C library hides the word behind a secret, which a buffer of our own,
  // whose stack pointer we know, gives away.
  jmp_buf Known;
  _setjmp(Known);
  return arch::jumpBufferStackWord(JumpBuffer) ^
         arch::jumpBufferStackWord(&Known) ^ arch::stackPointer();
}

#ifdef __GLIBC__

// glibc exports these for old programs' pthread_cleanup_push, and its longjmp
// still runs their handlers.
extern "C" {
void _pthread_cleanup_push(_pthread_cleanup_buffer *, void (*)(void *), void *);
void _pthread_cleanup_pop(_pthread_cleanup_buffer *, int Execute);
}
static_assert(sizeof(JumpWatch) == sizeof(_pthread_cleanup_buffer));

void beginJumpWatch(JumpWatch &Watch, void (*Skipped)(void *), void *Argument) {
  _pthread_cleanup_push(reinterpret_cast<_pthread_cleanup_buffer *>(&Watch),
                        Skipped, Argument);
}

void endJumpWatch(JumpWatch &Watch) {
  _pthread_cleanup_pop(reinterpret_cast<_pthread_cleanup_buffer *>(&Watch), 0);
}

void *exchangeJumpWatches(void *Next) {
  _pthread_cleanup_buffer Probe{};
  _pthread_cleanup_push(&Probe, [](void *) {}, nullptr);
  void *Previous =
      std::exchange(Probe.__prev, static_cast<_pthread_cleanup_buffer *>(Next));
  _pthread_cleanup_pop(&Probe, 0);
  return Previous;
}

#else

void beginJumpWatch(JumpWatch &, void (*)(void *), void *) {}
void endJumpWatch(JumpWatch &) {}
void *exchangeJumpWatches(void *) { return nullptr; }

#endif

std::optional<std::string> outputOf(const std::vector<std::string> &Command) {
  std::vector<char *> Words;
  Words.reserve(Command.size() + 1);
  for (const std::string &Word : Command)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);

  std::array<int, 2> Pipe{};
  if (pipe(Pipe.data()) != 0)
    return std::nullopt;
  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Pipe[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&Actions, STDERR_FILENO, "/dev/null",
                                   O_WRONLY, 0);
  pid_t Child = 0;
  bool Started = posix_spawnp(&Child, Words[0], &Actions, nullptr, Words.data(),
                              environ) == 0;
  posix_spawn_file_actions_destroy(&Actions);
  close(Pipe[1]);
  std::string Output;
  std::array<char, 512> Buffer{};
  for (ssize_t Bytes = 0;
       (Bytes = read(Pipe[0], Buffer.data(), Buffer.size())) > 0;)
    Output.append(Buffer.data(), Bytes);
  close(Pipe[0]);
  if (Started)
    waitpid(Child, nullptr, 0);
  return Output.empty() ? std::nullopt : std::optional(Output);
}

#ifdef __linux__

void forbid(void *Address, size_t Bytes) {
  mprotect(Address, Bytes, PROT_NONE);
}

bool isMapped(const void *Address) {
  const ErrorGuard Errors;
  return msync(reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(Address) &
                                        -pageSize()),
               1, MS_ASYNC) == 0;
}

void adviseHugePages(void *Address, size_t Bytes, bool Wanted) {
  madvise(Address, Bytes, Wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

intptr_t threadPointer() {
  return reinterpret_cast<intptr_t>(__builtin_thread_pointer());
}

uint64_t threadId() { return syscall(SYS_gettid); }

uint64_t waitsOfThread() {
  rusage Usage{};
#ifdef RUSAGE_THREAD
  getrusage(RUSAGE_THREAD, &Usage);
#endif
  return Usage.ru_nvcsw;
}

std::string threadName(uint64_t Id) {
  std::string Line =
      readSmallFile("/proc/self/task/" + std::to_string(Id) + "/comm");
  return Line.substr(0, Line.find('\n'));
}

StackBounds threadStack() {
  pthread_attr_t Attributes;
  if (pthread_getattr_np(pthread_self(), &Attributes) != 0)
    return {};
  void *Low = nullptr;
  size_t Bytes = 0;
  pthread_attr_getstack(&Attributes, &Low, &Bytes);
  pthread_attr_destroy(&Attributes);
  auto Address = reinterpret_cast<uintptr_t>(Low);
  return {Address, Address + Bytes};
}

bool enableFenceAllThreads() {
  return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0,
                 0) == 0;
}

void fenceAllThreads() {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0)
    fatal("the membarrier system call has stopped working");
}

std::optional<CodeOrigin> codeOrigin(uintptr_t Address) {
  Dl_info Info;
  link_map *Object = nullptr;
  if (!dladdr1(reinterpret_cast<void *>(Address), &Info,
               reinterpret_cast<void **>(&Object), RTLD_DL_LINKMAP))
    return std::nullopt;
  std::string File = Object->l_name;
  if (File.empty()) {
    File.resize(PATH_MAX);
    File.resize(std::max<ssize_t>(
        readlink("/proc/self/exe", File.data(), File.size()), 0));
  }
  return CodeOrigin{File, Address - Object->l_addr};
}

/// Whether the nearer of the two on the calling thread's stack is exit, and not
/// dlclose. The loader runs a library's destructors alike for both. A handler
/// from atexit cannot tell, since it runs after those destructors if the
/// library's own constructor has registered it.
static bool isCalledByExit() {
  bool Exiting = false;
  _Unwind_Backtrace(
      [](_Unwind_Context *Frame, void *Result) {
        Dl_info Info{};
        dladdr(reinterpret_cast<void *>(_Unwind_GetIP(Frame) - 1), &Info);
        const std::string_view Name = Info.dli_sname ? Info.dli_sname : "";
        *static_cast<bool *>(Result) = Name == "exit";
        return Name == "exit" || Name == "dlclose" ? _URC_END_OF_STACK
                                                   : _URC_NO_REASON;
      },
      &Exiting);
  return Exiting;
}

bool outlivesDestructors(const void *Address) {
  struct Search {
    uintptr_t Address;
    unsigned ImagesBefore;
  } For{reinterpret_cast<uintptr_t>(Address), 0};
  const int IsInImage = dl_iterate_phdr(
      [](dl_phdr_info *Image, size_t, void *Erased) {
        auto &For = *static_cast<Search *>(Erased);
        for (const auto &Part : std::span(Image->dlpi_phdr, Image->dlpi_phnum))
          if (Part.p_type == PT_LOAD &&
              For.Address - Image->dlpi_addr - Part.p_vaddr < Part.p_memsz)
            return 1;
        ++For.ImagesBefore;
        return 0;
      },
      &For);
  // The executable comes first.
  return IsInImage != 0 && (For.ImagesBefore == 0 || isCalledByExit());
}

#else

bool outlivesDestructors(const void *) { return false; }

void adviseHugePages(void *, size_t, bool) {}

intptr_t threadPointer() { return 0; }

uint64_t threadId() {
  uint64_t Id = 0;
  pthread_threadid_np(nullptr, &Id);
  return Id;
}

std::string threadName(uint64_t) { return {}; }

StackBounds threadStack() {
  pthread_t Self = pthread_self();
  auto High = reinterpret_cast<uintptr_t>(pthread_get_stackaddr_np(Self));
  return {High - pthread_get_stacksize_np(Self), High};
}

bool enableFenceAllThreads() { return false; }
void fenceAllThreads() {}

std::optional<CodeOrigin> codeOrigin(uintptr_t) { return std::nullopt; }

#endif

} // namespace stillpoint::os
