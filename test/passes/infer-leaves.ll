; RUN: %pass=stillpoint-adopt,stillpoint-infer-leaves | FileCheck %s

declare ptr addrspace(1) @still_alloc(i64, i64)
declare double @sqrt(double)
declare void @qsort()

define void @quiet() gc "stillpoint" {
  call double @sqrt(double 2.0)
  ret void
}

define void @allocates() gc "stillpoint" {
  call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  ret void
}

define void @passes_on() gc "stillpoint" {
  call void @allocates()
  ret void
}

define weak void @replaceable() gc "stillpoint" {
  ret void
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @quiet() [[LEAF:#[0-9]+]]
; CHECK-NEXT: call void @passes_on(){{$}}
; CHECK-NEXT: call void @replaceable(){{$}}
; CHECK-NEXT: call void @qsort(){{$}}
; CHECK: attributes [[LEAF]] = { "gc-leaf-function" }
define void @caller() gc "stillpoint" {
  call void @quiet()
  call void @passes_on()
  call void @replaceable()
  call void @qsort()
  ret void
}
