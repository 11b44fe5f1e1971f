; RUN: %pass=stillpoint-entries | FileCheck %s

; CHECK: define ptr addrspace(1) @exported(ptr addrspace(1) %p) align 16 gc "stillpoint" prefix i64
; CHECK: tail call ptr addrspace(1) @still.entry(ptr addrspace(1) %p)
define ptr addrspace(1) @exported(ptr addrspace(1) %p) gc "stillpoint" {
  %q = call ptr addrspace(1) @local(ptr addrspace(1) %p)
  ret ptr addrspace(1) %q
}

; CHECK: define internal ptr addrspace(1) @local(ptr addrspace(1) %p) gc "stillpoint" {
; CHECK-NEXT: ret
define internal ptr addrspace(1) @local(ptr addrspace(1) %p) gc "stillpoint" {
  ret ptr addrspace(1) %p
}

; CHECK-LABEL: define i64 @no_heap(
; CHECK-NEXT: ret
define i64 @no_heap(i64 %n) gc "stillpoint" {
  ret i64 %n
}

; CHECK-LABEL: define internal ptr addrspace(1) @still.entry(
; CHECK: @still_enter_managed
; CHECK: @still_keep_result
; CHECK-NEXT: @still_leave_managed
