; RUN: %pass=stillpoint-barriers | FileCheck %s
; RUN: %opt -mtriple=aarch64-linux-gnu -passes=stillpoint-barriers -S %s | FileCheck %s --check-prefix=ARM
; RUN: %pass=stillpoint-protect,stillpoint-barriers | FileCheck %s --check-prefix=LONG

@global = global ptr addrspace(1) null
; CHECK: @number = {{.*}} !stillpoint.words
@number = global i64 0, align 8

; CHECK-LABEL: @logged(
; CHECK: [[VALUE:%.*]] = addrspacecast ptr addrspace(1) %v to ptr
; CHECK: @still_log_stub(ptr %{{.*}}, ptr [[VALUE]])
; CHECK: store ptr addrspace(1) %v, ptr addrspace(1) %p
; CHECK: @still_log_stub
; CHECK: atomicrmw
; CHECK: @still_log_stub
; CHECK: cmpxchg
; ARM: store atomic ptr addrspace(1) %v, ptr addrspace(1) %p release
define void @logged(ptr addrspace(1) %p, ptr addrspace(1) %v) gc "stillpoint" {
  store ptr addrspace(1) %v, ptr addrspace(1) %p
  atomicrmw xchg ptr addrspace(1) %p, ptr addrspace(1) %v seq_cst
  cmpxchg ptr addrspace(1) %p, ptr addrspace(1) null, ptr addrspace(1) %v seq_cst seq_cst
  ret void
}

; Through a raw pointer, it is the value that is tested, whatever its type.
; CHECK-LABEL: @untyped(
; CHECK: @still.note
; CHECK: store ptr addrspace(1) %v, ptr %raw
; CHECK: @still.note
; CHECK: store i64 %word, ptr %raw
; CHECK: @still.note
; CHECK: store i8 %byte, ptr %raw
define void @untyped(ptr %raw, ptr addrspace(1) %v, i64 %word, i8 %byte) gc "stillpoint" {
  store ptr addrspace(1) %v, ptr %raw
  store i64 %word, ptr %raw
  store i8 %byte, ptr %raw
  ret void
}

; A copy that may be long is the runtime's, and a fill makes no address.
; LONG-LABEL: @long(
; LONG: call void @still_move_range(ptr %{{.*}}, ptr %{{.*}}, i64 %n)
; LONG-NEXT: call void @llvm.memset
; LONG-NEXT: ret void
define void @long(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n) gc "stillpoint" {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %from, i8 0, i64 %n, i1 false)
  ret void
}

; CHECK-LABEL: @unlogged(
; CHECK-NOT: @still
; CHECK: ret void
define void @unlogged(ptr addrspace(1) %p, ptr addrspace(1) %v, ptr %raw, i64 %n) gc "stillpoint" {
  %local = alloca ptr addrspace(1)
  store ptr addrspace(1) %v, ptr %local
  store ptr addrspace(1) %v, ptr @global
  store i64 %n, ptr addrspace(1) %p
  store ptr addrspace(1) null, ptr addrspace(1) %p
  store i64 %n, ptr @number
  %remainder = urem i64 %n, 1000
  store i64 %remainder, ptr %raw
  %cursor = load ptr addrspace(1), ptr addrspace(1) %p
  %next = getelementptr inbounds i8, ptr addrspace(1) %cursor, i64 1
  store ptr addrspace(1) %next, ptr addrspace(1) %p
  store ptr addrspace(1) %v, ptr addrspace(1) %p, !stillpoint.unguarded !{}
  ret void
}
