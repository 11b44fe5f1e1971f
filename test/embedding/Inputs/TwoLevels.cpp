// Compiles at two levels on two threads, and reports what that changes. With an
// argument, it first asks for roots in registers.

#include <stillpoint/Compiler.h>

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include <future>

using namespace llvm;

namespace {

constexpr const char *HostsOwnCode = R"(
declare void @other()
define ptr addrspace(1) @host(ptr addrspace(1) %a) gc "statepoint-example" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @other, i32 0, i32 0, i32 0, i32 0) ["gc-live"(ptr addrspace(1) %a)]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret ptr addrspace(1) %r
})";

/// Has more references live at once than there are registers.
std::string crowdedFunction() {
  constexpr int Live = 20;
  std::string Text = "declare ptr addrspace(1) @make() gc \"stillpoint\"\n"
                     "define void @crowded() gc \"stillpoint\" {\n";
  for (int I = 0; I < Live; ++I)
    Text += formatv("%r{0} = call ptr addrspace(1) @make()\n", I);
  for (int I = 0; I < Live; ++I)
    Text += formatv("store i64 {0}, ptr addrspace(1) %r{0}\n", I);
  return Text + "ret void\n}";
}

std::string assemble(StringRef Source, CodeGenOptLevel Level, bool IsOurs) {
  const Triple Host(sys::getProcessTriple());
  std::string Unused;
  const std::unique_ptr<TargetMachine> Machine(
      TargetRegistry::lookupTarget(Host, Unused)
          ->createTargetMachine(Host, "", "", {}, Reloc::PIC_, {}, Level));
  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M =
      parseAssemblyString(Source, Problem, Context);
  M->setTargetTriple(Host);
  M->setDataLayout(Machine->createDataLayout());
  if (IsOurs)
    cantFail(stillpoint::compileModule(*M, *Machine, OptimizationLevel::O0));
  SmallString<0> Text;
  raw_svector_ostream Out(Text);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Out, nullptr,
                               CodeGenFileType::AssemblyFile);
  Passes.run(*M);
  return Text.str().str();
}

std::string crowded(CodeGenOptLevel Level) {
  return assemble(crowdedFunction(), Level, /*IsOurs=*/true);
}

int countDifferent(CodeGenOptLevel Level, const std::string &Alone) {
  constexpr int Rounds = 30;
  int Different = 0;
  for (int I = 0; I < Rounds; ++I)
    Different += crowded(Level) != Alone;
  return Different;
}

} // namespace

int main(int Count, char ** /*Arguments*/) {
  InitializeNativeTarget();
  InitializeNativeTargetAsmPrinter();
  const std::string Before =
      assemble(HostsOwnCode, CodeGenOptLevel::Default, /*IsOurs=*/false);
  if (Count > 1)
    stillpoint::keepRootsInRegisters();
  const std::string Quick = crowded(CodeGenOptLevel::None);
  const std::string Good = crowded(CodeGenOptLevel::Default);
  auto Other = std::async(std::launch::async, countDifferent,
                          CodeGenOptLevel::Default, Good);
  const int Different = countDifferent(CodeGenOptLevel::None, Quick);
  outs() << Different + Other.get() << " differ\n"
         << "the host's code is "
         << (Before == assemble(HostsOwnCode, CodeGenOptLevel::Default,
                                /*IsOurs=*/false)
                 ? "unchanged"
                 : "changed")
         << "\nroots are "
         << (StringRef(Good).rsplit("make").first.contains("%rax, %r12")
                 ? "in registers"
                 : "spilled")
         << "\n";
}
