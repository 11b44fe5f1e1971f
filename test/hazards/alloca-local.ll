; A reference in a local variable that has not been promoted to SSA, as in a
; debug build.
; Without the plugin: compiles; no root is recorded.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()

define ptr addrspace(1) @local(ptr addrspace(1) %obj) gc "statepoint-example" {
  %var = alloca ptr addrspace(1)
  store ptr addrspace(1) %obj, ptr %var
  call void @may_collect()
  %v = load ptr addrspace(1), ptr %var
  ret ptr addrspace(1) %v
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @local(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
