; A root global of a lazily compiled module is linked, and registered, by itself.
; RUN: %stress lazy-jit %s 0 | FileCheck %s
; CHECK: 42

@kept = global ptr addrspace(1) null

declare ptr addrspace(1) @still_alloc(i64, i64)

define void @churn() noinline gc "stillpoint" {
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store volatile i64 -7, ptr addrspace(1) %box
  ret void
}

define void @keep() noinline gc "stillpoint" {
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr @kept
  ret void
}

define i64 @answer() gc "stillpoint" {
  call void @keep()
  call void @churn()
  %box = load ptr addrspace(1), ptr @kept
  %value = load i64, ptr addrspace(1) %box
  ret i64 %value
}
