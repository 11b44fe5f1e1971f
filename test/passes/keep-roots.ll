; RUN: %pass='stillpoint-adopt,function(stillpoint-keep-roots)' | FileCheck %s
; RUN: %pass='stillpoint-adopt,function(stillpoint-keep-roots)' -stillpoint-roots=gcroot | FileCheck %s --check-prefix=SLOTS
; RUN: %pass='stillpoint-adopt,function(stillpoint-keep-roots),stillpoint-shadow-stack' -stillpoint-roots=shadow | FileCheck %s --check-prefix=SHADOW

declare void @collect() gc "stillpoint"
declare ptr addrspace(1) @next(ptr addrspace(1)) gc "stillpoint"

; CHECK-LABEL: @dead_argument(
; CHECK-NEXT: call ptr addrspace(1) @next(ptr addrspace(1) %p)
define ptr addrspace(1) @dead_argument(ptr addrspace(1) %p) gc "stillpoint" {
  %q = call ptr addrspace(1) @next(ptr addrspace(1) %p)
  ret ptr addrspace(1) %q
}

; CHECK-LABEL: @derived(
; CHECK: "gc-live"(ptr addrspace(1) %at, ptr addrspace(1) %p)
; CHECK-NEXT: gc.relocate.p1(token %safepoint, i32 1, i32 0)
define i8 @derived(ptr addrspace(1) %p, i64 %i) gc "stillpoint" {
  %at = getelementptr i8, ptr addrspace(1) %p, i64 %i
  call void @collect()
  %byte = load i8, ptr addrspace(1) %at
  ret i8 %byte
}

; Two roots share a slot, and each is stored once.
; SLOTS-LABEL: @in_turn(
; SLOTS-NEXT: %root = alloca
; SLOTS-NEXT: call void @llvm.gcroot(ptr %root, ptr null)
; SLOTS-COUNT-2: store ptr addrspace(1) %{{[pq]}}, ptr %root
; SLOTS-NOT: store
; SLOTS: ret
; SHADOW-LABEL: @in_turn(
; SHADOW: store ptr @__gc_in_turn
; SHADOW: store ptr %gc_savedhead, ptr {{.*}}@still_thread
; SHADOW-NEXT: tail call ptr addrspace(1) @next
; SHADOW-NEXT: ret
define ptr addrspace(1) @in_turn(ptr addrspace(1) %p) gc "stillpoint" {
  call void @collect()
  call void @collect()
  %q = call ptr addrspace(1) @next(ptr addrspace(1) %p)
  call void @collect()
  %r = tail call ptr addrspace(1) @next(ptr addrspace(1) %q)
  ret ptr addrspace(1) %r
}
