; RUN: %pass=stillpoint-untyped,stillpoint-exposures | FileCheck %s

declare void @keeps(ptr) gc "stillpoint"
declare void @borrows(ptr captures(none) writeonly) gc "stillpoint"
declare void @collect() gc "stillpoint"
declare i64 @native_leaf(i64) "gc-leaf-function"

; CHECK-LABEL: @kept(
; CHECK: @still_expose_stub
; CHECK: call void @keeps
define void @kept(ptr addrspace(1) %p) gc "stillpoint" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  call void @keeps(ptr %raw)
  ret void
}

; CHECK-LABEL: @ordered(
; CHECK-COUNT-2: @still_expose_stub
define i1 @ordered(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "stillpoint" {
  %less = icmp ult ptr addrspace(1) %p, %q
  ret i1 %less
}

; The cast is made again, since the object may have moved before it was exposed.
; CHECK-LABEL: @stale(
; CHECK: call void @collect()
; CHECK-NEXT: [[WORD:%.*]] = ptrtoint ptr addrspace(1) %v to i64, !stillpoint.exposed
; CHECK: @still_expose_stub
; CHECK: @native_leaf(i64 [[WORD]])
define i64 @stale(ptr addrspace(1) %v) gc "stillpoint" {
  %word = ptrtoint ptr addrspace(1) %v to i64
  call void @collect()
  %number = call i64 @native_leaf(i64 %word)
  ret i64 %number
}

; CHECK-LABEL: @borrowed(
; CHECK-NOT: call {{.*}}@still_expose_stub
define i8 @borrowed(ptr addrspace(1) %p) gc "stillpoint" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  call void @borrows(ptr %raw)
  %byte = load i8, ptr %raw
  ret i8 %byte
}

define i64 @untagged_after_a_test(ptr addrspace(1) %v) gc "stillpoint" {
  %word = ptrtoint ptr addrspace(1) %v to i64
  %tag = and i64 %word, 1
  %small = icmp ne i64 %tag, 0
  br i1 %small, label %immediate, label %boxed
immediate:
  %number = ashr i64 %word, 1
  ret i64 %number
boxed:
  ret i64 0
}

define i64 @within_one_object(ptr addrspace(1) %p, i64 %n) gc "stillpoint" {
  %end = getelementptr i8, ptr addrspace(1) %p, i64 %n
  %last = ptrtoint ptr addrspace(1) %end to i64
  %first = ptrtoint ptr addrspace(1) %p to i64
  %length = sub i64 %last, %first
  ret i64 %length
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stillpoint.encoding", !"odd-immediates"}
