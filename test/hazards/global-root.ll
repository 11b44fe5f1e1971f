; A reference kept in a global variable across a call.
; Without the plugin: compiles; nothing in the stack map describes @cache.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()
@cache = global ptr addrspace(1) null

define ptr addrspace(1) @remember(ptr addrspace(1) %obj) gc "statepoint-example" {
  store ptr addrspace(1) %obj, ptr @cache
  call void @may_collect()
  %v = load ptr addrspace(1), ptr @cache
  ret ptr addrspace(1) %v
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @remember(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
