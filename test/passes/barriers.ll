; RUN: %pass=stillpoint-barriers | FileCheck %s
; RUN: %opt -mtriple=aarch64-linux-gnu -passes=stillpoint-barriers -S %s | FileCheck %s --check-prefix=ARM

@global = global ptr addrspace(1) null

; CHECK-LABEL: @logged(
; CHECK: [[VALUE:%.*]] = ptrtoint ptr addrspace(1) %v to i64
; CHECK: @still_log_stub(i64 %{{.*}}, i64 [[VALUE]])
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
