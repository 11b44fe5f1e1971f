; RUN: %pass=stillpoint-adopt | FileCheck %s

declare void @callee(ptr addrspace(1))

; A statepoint that the front end wrote is a marked call again until lowering.
; CHECK-LABEL: define ptr addrspace(1) @written(ptr addrspace(1) %p) gc "stillpoint"
; CHECK-NEXT: call void @callee(ptr addrspace(1) %p) [[SAFEPOINT:#[0-9]+]]
; CHECK-NEXT: ret ptr addrspace(1) %p
define ptr addrspace(1) @written(ptr addrspace(1) %p) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr addrspace(1))) @callee, i32 1, i32 0, ptr addrspace(1) %p, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %token, i32 0, i32 0)
  ret ptr addrspace(1) %moved
}

; CHECK-LABEL: define void @rooted() gc "stillpoint"
; CHECK-NEXT: %slot = alloca
; CHECK-NEXT: store ptr addrspace(1) null, ptr %slot
; CHECK-NEXT: ret void
define void @rooted() gc "shadow-stack" {
  %slot = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %slot, ptr null)
  ret void
}

; CHECK-LABEL: define void @native() {
define void @native() {
  ret void
}

; CHECK-LABEL: @allocates_last(
; CHECK-NEXT: = tail call
declare ptr addrspace(1) @still_alloc(i64, i64)
define ptr addrspace(1) @allocates_last(i64 %refs, i64 %bytes) gc "stillpoint" {
  %object = musttail call ptr addrspace(1) @still_alloc(i64 %refs, i64 %bytes)
  ret ptr addrspace(1) %object
}

; CHECK: [[SAFEPOINT]] = { "stillpoint-safepoint" }
