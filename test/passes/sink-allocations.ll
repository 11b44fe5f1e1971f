; RUN: %pass=stillpoint-sink-allocations | FileCheck %s

declare ptr addrspace(1) @still_alloc(i64, i64)
@flag = global i1 false
declare void @use(ptr addrspace(1))

define ptr addrspace(1) @make() gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store i64 1, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; A collection, or the handler for running out of memory, could see the store.
; CHECK-LABEL: @not_below_a_store(
; CHECK-NEXT: @still_alloc
define ptr addrspace(1) @not_below_a_store() gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  store i1 true, ptr @flag
  ret ptr addrspace(1) %object
}

; CHECK-LABEL: @below_calls_and_into_a_branch(
; CHECK-NEXT: @make
; CHECK: needed:
; CHECK-NEXT: @still_alloc
; CHECK-NEXT: store
; CHECK-NEXT: @use
define void @below_calls_and_into_a_branch(i1 %c) gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  %child = call ptr addrspace(1) @make()
  store ptr addrspace(1) %child, ptr addrspace(1) %object
  br i1 %c, label %needed, label %done
needed:
  call void @use(ptr addrspace(1) %object)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @not_into_a_loop(
; CHECK: @still_alloc
; CHECK: loop:
define void @not_into_a_loop() gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  br label %loop
loop:
  call void @use(ptr addrspace(1) %object)
  br label %loop
}

; Each link is filled before the next is allocated, so no store needs a barrier.
; CHECK-LABEL: @not_into_the_midst_of_its_owner(
; CHECK-NEXT: %inner = call
; CHECK-NEXT: store ptr addrspace(1) %rest, ptr addrspace(1) %inner
; CHECK-NEXT: %outer = call
; CHECK-NEXT: store ptr addrspace(1) %inner, ptr addrspace(1) %outer
define ptr addrspace(1) @not_into_the_midst_of_its_owner(ptr addrspace(1) %rest) gc "stillpoint" {
  %inner = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  store ptr addrspace(1) %rest, ptr addrspace(1) %inner
  %outer = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  store ptr addrspace(1) %inner, ptr addrspace(1) %outer
  ret ptr addrspace(1) %outer
}
