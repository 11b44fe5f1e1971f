; A front end that uses llvm.gcroot, part of the way through moving over: one
; function has not changed, and one no longer declares its roots.
; RUN: %stress-test-with-helpers
; PLATFORMS: all

declare ptr addrspace(1) @box(i64)
declare void @collect()
declare void @expect_box(ptr addrspace(1), i64)

@description = constant i32 0

define internal ptr addrspace(1) @unchanged(ptr addrspace(1) %argument) gc "shadow-stack" {
  %first = alloca ptr addrspace(1)
  %second = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %first, ptr null)
  call void @llvm.gcroot(ptr %second, ptr @description)
  store ptr addrspace(1) %argument, ptr %first
  %new = call ptr addrspace(1) @box(i64 2)
  store ptr addrspace(1) %new, ptr %second
  call void @collect()
  %object = load ptr addrspace(1), ptr %second
  %field = load ptr addrspace(1), ptr %first
  store ptr addrspace(1) %field, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define internal ptr addrspace(1) @renamed(i64 %value) gc "stillpoint" {
  %root = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %root, ptr null)
  call void @collect()
  %new = call ptr addrspace(1) @box(i64 %value)
  store ptr addrspace(1) %new, ptr %root
  call void @collect()
  %object = load ptr addrspace(1), ptr %root
  %outer = call ptr addrspace(1) @unchanged(ptr addrspace(1) %object)
  ret ptr addrspace(1) %outer
}

define i32 @main() gc "stillpoint" {
  %a = call ptr addrspace(1) @renamed(i64 1)
  %b = call ptr addrspace(1) @renamed(i64 3)
  call void @collect()
  call void @expect_box(ptr addrspace(1) %a, i64 2)
  %inner = load ptr addrspace(1), ptr addrspace(1) %b
  call void @expect_box(ptr addrspace(1) %inner, i64 3)
  ret i32 0
}
