; Lowering again changes nothing, and optimising afterwards is refused.
; RUN: %pass=stillpoint -o %t.ll
; RUN: %opt -passes=stillpoint -S < %t.ll | sed 's/ *;.*//' | diff - <(sed 's/ *;.*//' %t.ll)
; RUN: opt -load-pass-plugin %plugin -passes=dse %t.ll | not %llc -o /dev/null 2>&1 | FileCheck %s
; CHECK: error: {{.*}}'rooted': it has been changed since it was lowered

; A processor that is named only to llc still decides what the stubs must keep.
; RUN: %llc -mcpu=haswell -stop-before=pre-isel-intrinsic-lowering %t.ll -o - | FileCheck %s --check-prefix=AVX
; AVX: call preserve_mostcc {{.*}}@still_poll_stub

declare void @collect() gc "stillpoint"

define void @rooted(ptr addrspace(1) %p) gc "stillpoint" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  call void @collect()
  ret void
}
