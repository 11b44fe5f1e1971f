// A JIT that keeps redefining a function while other threads call it. Each
// version is dropped, tables and all, when its last caller has returned.
//
// usage: redefine [VERSIONS [LENGTH]]

#include <stillpoint/Compiler.h>

#include <llvm/AsmParser/Parser.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

using namespace llvm;

namespace {

const ExitOnError Check("redefine: ");

/// Builds a list of `length` cells that each hold the version, and sums it.
constexpr const char *Source = R"(
declare ptr addrspace(1) @still_alloc(i64, i64)

define i64 @sum{0}(i64 %length) gc "stillpoint" {{
entry:
  br label %build
build:
  %count = phi i64 [ 1, %entry ], [ %more, %build ]
  %list = phi ptr addrspace(1) [ null, %entry ], [ %cell, %build ]
  %cell = call ptr addrspace(1) @still_alloc(i64 1, i64 8)
  store ptr addrspace(1) %list, ptr addrspace(1) %cell
  %field = getelementptr i8, ptr addrspace(1) %cell, i64 8
  store i64 {0}, ptr addrspace(1) %field
  %more = add i64 %count, 1
  %built = icmp eq i64 %count, %length
  br i1 %built, label %add, label %build
add:
  %at = phi ptr addrspace(1) [ %cell, %build ], [ %next, %add ]
  %total = phi i64 [ 0, %build ], [ %new.total, %add ]
  %place = getelementptr i8, ptr addrspace(1) %at, i64 8
  %value = load i64, ptr addrspace(1) %place
  %new.total = add i64 %total, %value
  %next = load ptr addrspace(1), ptr addrspace(1) %at
  %ended = icmp eq ptr addrspace(1) %next, null
  br i1 %ended, label %done, label %add
done:
  ret i64 %new.total
}
)";

class Definition {
public:
  Definition(orc::LLJIT &JIT, int64_t Version)
      : Version(Version),
        Tracker(JIT.getMainJITDylib().createResourceTracker()) {
    auto Context = std::make_unique<LLVMContext>();
    SMDiagnostic Problem;
    std::unique_ptr<Module> M =
        parseAssemblyString(formatv(Source, Version).str(), Problem, *Context);
    Check(M ? JIT.addIRModule(Tracker, {std::move(M), std::move(Context)})
            : createStringError(Problem.getMessage()));
    Sum = Check(JIT.lookup("sum" + std::to_string(Version)))
              .toPtr<int64_t(int64_t)>();
  }
  ~Definition() { Check(Tracker->remove()); }
  Definition(const Definition &) = delete;
  Definition &operator=(const Definition &) = delete;

  bool isRight(int64_t Length) const { return Sum(Length) == Length * Version; }

private:
  int64_t Version;
  orc::ResourceTrackerSP Tracker;
  int64_t (*Sum)(int64_t) = nullptr;
};

} // namespace

int main(int Count, char **Arguments) {
  const int64_t Versions = Count > 1 ? std::stoll(Arguments[1]) : 20;
  const int64_t Length = Count > 2 ? std::stoll(Arguments[2]) : 100000;
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  std::unique_ptr<orc::LLJIT> JIT = Check(orc::LLJITBuilder().create());
  Check(stillpoint::attachToJIT(*JIT));

  std::atomic<std::shared_ptr<Definition>> Current =
      std::make_shared<Definition>(*JIT, 1);
  std::atomic<int64_t> Wrong = 0;
  auto CallUntilDone = [&] {
    while (std::shared_ptr<Definition> InUse = Current.load())
      Wrong += !InUse->isRight(Length);
  };
  {
    const std::jthread First(CallUntilDone);
    const std::jthread Second(CallUntilDone);
    for (int64_t Version = 2; Version <= Versions; ++Version) {
      auto Next = std::make_shared<Definition>(*JIT, Version);
      Wrong += !Next->isRight(Length);
      Current = std::move(Next);
    }
    Current.store(nullptr);
  }
  outs() << Versions << " versions, " << Wrong << " wrong results\n";
  return Wrong != 0;
}
