; The stubs keep only 128 bits of each vector register. A wider sum must be saved
; by its function, however the processor came to have AVX.
; RUN: sed 's/FEATURES/"target-features"="+fma"/' %s | %llc -O2 | FileCheck %s
; RUN: sed 's/FEATURES//' %s > %t.ll
; RUN: %llc -O2 -mattr=+f16c < %t.ll | FileCheck %s
; RUN: %opt -passes=stillpoint %t.ll | %llc -O2 -mcpu=haswell | FileCheck %s
; RUN: llvm-as %t.ll -o %t.bc
; RUN: ld.lld -shared --load-pass-plugin=%plugin --plugin-opt=mcpu=haswell --lto-emit-asm %t.bc -o %t
; RUN: FileCheck %s < %t.lto.s

; CHECK-LABEL: sum:
; CHECK: %ymm{{[0-9]+}}, {{.*}}(%rsp)
; CHECK-NEXT: vzeroupper
; CHECK-NEXT: callq
; CHECK: (%rsp), %ymm

target triple = "x86_64-pc-linux-gnu"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

define void @sum(ptr %step, ptr %ended) FEATURES gc "stillpoint" {
entry:
  br label %loop
loop:
  %sum = phi <4 x double> [ zeroinitializer, %entry ], [ %more, %loop ]
  %by = load volatile <4 x double>, ptr %step
  %more = fadd <4 x double> %sum, %by
  %stop = load volatile i1, ptr %ended
  br i1 %stop, label %done, label %loop
done:
  store <4 x double> %more, ptr %step
  ret void
}
