; RUN: %pass=stillpoint-barriers | FileCheck %s
; RUN: %opt -mtriple=aarch64-linux-gnu -passes=stillpoint-barriers -S %s | FileCheck %s --check-prefix=ARM
; RUN: %pass=stillpoint-protect,stillpoint-barriers | FileCheck %s --check-prefix=LONG

@global = global ptr addrspace(1) null

; CHECK-LABEL: @logged(
; CHECK: [[VALUE:%.*]] = addrspacecast ptr addrspace(1) %v to ptr
; CHECK: @still_log_stub(ptr %{{.*}}, ptr [[VALUE]])
; CHECK: store ptr addrspace(1) %v, ptr addrspace(1) %p
; CHECK: @still_log_stub
; CHECK: atomicrmw
; CHECK: @still_log_stub
; CHECK: cmpxchg
; CHECK: @still_log_stub
; CHECK: store ptr addrspace(1) %v, ptr %raw
; CHECK: @still_log_range
; CHECK: store i64 1
; ARM: store atomic ptr addrspace(1) %v, ptr addrspace(1) %p release
define void @logged(ptr addrspace(1) %p, ptr %raw, ptr addrspace(1) %v) gc "stillpoint" {
  store ptr addrspace(1) %v, ptr addrspace(1) %p
  atomicrmw xchg ptr addrspace(1) %p, ptr addrspace(1) %v seq_cst
  cmpxchg ptr addrspace(1) %p, ptr addrspace(1) null, ptr addrspace(1) %v seq_cst seq_cst
  store ptr addrspace(1) %v, ptr %raw
  store i64 1, ptr addrspace(1) %p, !stillpoint.union !{}
  ret void
}

; A write that may be long is the runtime's, if it is into the heap.
; LONG-LABEL: @long(
; LONG-DAG: call void @still_move_range(ptr %{{.*}}, ptr %{{.*}}, i64 %n)
; LONG-DAG: call void @{{.*}}llvm.memmove
; LONG-DAG: call void @still_fill_range(ptr %{{.*}}, i32 0, i64 %n)
; LONG-DAG: call void @{{.*}}llvm.memset
; LONG-DAG: call void @still_log_range(ptr %{{.*}}, i64 %m)
; LONG: ret void
define void @long(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n, i64 %m) gc "stillpoint" {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %from, i8 0, i64 %n, i1 false)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %to, i8 0, i64 %m, i1 true)
  ret void
}

; CHECK-LABEL: @unlogged(
; CHECK-NOT: @still_
; CHECK: ret void
define void @unlogged(ptr addrspace(1) %p, ptr addrspace(1) %v) gc "stillpoint" {
  %local = alloca ptr addrspace(1)
  store ptr addrspace(1) %v, ptr %local
  store ptr addrspace(1) %v, ptr @global
  store i64 1, ptr addrspace(1) %p
  store ptr addrspace(1) %v, ptr addrspace(1) %p, !stillpoint.initializing !{}
  ret void
}
