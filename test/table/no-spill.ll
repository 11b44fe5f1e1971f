; An allocation's fast path touches no stack slot, however many roots are live.
; RUN: %llc -mtriple=x86_64-linux-gnu -stillpoint-static-runtime %s -o - | FileCheck %s

declare ptr addrspace(1) @still_alloc(i64, i64)

; CHECK-LABEL: triple:
; CHECK-NOT: (%rsp)
; CHECK: cmpq %fs:still_thread@TPOFF+8, %r
; CHECK-NOT: (%rsp)
; CHECK-NOT: call
; CHECK: retq
define tailcc ptr addrspace(1) @triple(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) gc "stillpoint" {
  %p = call ptr addrspace(1) @still_alloc(i64 3, i64 0)
  store ptr addrspace(1) %a, ptr addrspace(1) %p
  %second = getelementptr i8, ptr addrspace(1) %p, i64 8
  store ptr addrspace(1) %b, ptr addrspace(1) %second
  %third = getelementptr i8, ptr addrspace(1) %p, i64 16
  store ptr addrspace(1) %c, ptr addrspace(1) %third
  ret ptr addrspace(1) %p
}
