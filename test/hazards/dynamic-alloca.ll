; A variable-sized alloca beside a live reference.
; Without the plugin: the frame size is recorded as 2^64-1 and the root is
; relative to the frame pointer.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @fill(ptr)

define ptr addrspace(1) @scratch(ptr addrspace(1) %obj, i64 %n) gc "statepoint-example" {
  %buf = alloca i8, i64 %n
  call void @fill(ptr %buf)
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @scratch(ptr addrspace(1) %obj, i64 100) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
