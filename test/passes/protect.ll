; RUN: %pass=stillpoint-adopt,stillpoint-protect | FileCheck %s
; RUN: %pass=stillpoint-adopt,stillpoint-protect,stillpoint-release | not grep ni:1

; CHECK: target datalayout = "{{.*}}-ni:1"

; CHECK-LABEL: @typed(
; CHECK: load i64
; CHECK: load ptr addrspace(1)
; CHECK-NOT: memcpy
; CHECK: ret void
define void @typed(ptr addrspace(1) %from) gc "stillpoint" {
  %pair = alloca { i64, ptr addrspace(1) }
  call void @llvm.memcpy.p0.p1.i64(ptr %pair, ptr addrspace(1) %from, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @untyped(
; CHECK-NEXT: call void @stillpoint.hidden.llvm.memcpy
define void @untyped(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "stillpoint" {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @raw(
; CHECK-NEXT: call void @llvm.memcpy
; CHECK-NEXT: call void @llvm.memcpy
define void @raw(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n) gc "stillpoint" {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %n, i1 false) "stillpoint-raw-data"
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 7, i1 false)
  ret void
}

; CHECK-LABEL: @round_trip(
; CHECK: getelementptr i8, ptr addrspace(1) %p
; CHECK-NOT: inttoptr
define ptr addrspace(1) @round_trip(ptr addrspace(1) %p) gc "stillpoint" {
  %address = ptrtoint ptr addrspace(1) %p to i64
  %tagged = or i64 %address, 1
  %q = inttoptr i64 %tagged to ptr addrspace(1)
  ret ptr addrspace(1) %q
}
