; Two calls in one function, one with arguments pushed on the stack.
; Without the plugin: the one recorded frame size is 8, but 24 bytes are in use
; at the second call, so a walk by frame size goes astray.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @eight(i64, i64, i64, i64, i64, i64, i64, i64)
declare void @may_collect()

define ptr addrspace(1) @wide_call(ptr addrspace(1) %obj) nounwind gc "statepoint-example" {
  call void @may_collect()
  call void @eight(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @wide_call(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
