; RUN: %pass=stillpoint-tail-calls | FileCheck %s
; RUN: %llc -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s --check-prefix=ASM

; CHECK: define void @wide(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f)
; CHECK: %g = load i64
; CHECK: store [4 x i64]
define tailcc [4 x i64] @wide(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g) noinline gc "stillpoint" {
  %all = insertvalue [4 x i64] zeroinitializer, i64 %g, 3
  ret [4 x i64] %all
}

; CHECK: define void @narrow(i64 %n)
; CHECK: store i64 7
; CHECK-NEXT: tail call void @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 %n)
; CHECK-NEXT: ret void
; ASM-LABEL: narrow:
; ASM: jmp wide
define tailcc [4 x i64] @narrow(i64 %n) gc "stillpoint" {
  %all = musttail call tailcc [4 x i64] @wide(i64 1, i64 2, i64 3, i64 4, i64 5, i64 %n, i64 7)
  ret [4 x i64] %all
}
