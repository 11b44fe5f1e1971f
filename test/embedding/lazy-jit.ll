; A collection never misses the frames of a caller that waits for its callee to
; be compiled, whether on its own thread or on another.
; RUN: env STILL_OPTIONS=nursery=64k %run lazy-jit %s 0 | FileCheck %s
; RUN: env STILL_OPTIONS=nursery=64k %run lazy-jit %s 2 | FileCheck %s
; RUN: %stress lazy-jit %s 0 | FileCheck %s
; CHECK: 42

declare ptr addrspace(1) @still_alloc(i64, i64)

define ptr addrspace(1) @box(i64 %value) noinline gc "stillpoint" {
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store i64 %value, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @churn() gc "stillpoint" {
  call ptr addrspace(1) @box(i64 -7)
  ret void
}

; Its argument is in a register while it is compiled.
define i64 @open(ptr addrspace(1) %box) noinline gc "stillpoint" {
  call ptr addrspace(1) @box(i64 -7)
  %value = load i64, ptr addrspace(1) %box
  ret i64 %value
}

define i64 @answer() gc "stillpoint" {
  %live = call ptr addrspace(1) @box(i64 40)
  %passed = call ptr addrspace(1) @box(i64 2)
  %second = call i64 @open(ptr addrspace(1) %passed)
  %first = load volatile i64, ptr addrspace(1) %live
  %sum = add i64 %first, %second
  ret i64 %sum
}
