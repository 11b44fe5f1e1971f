; A 70,000-byte frame with a live reference.
; Without the plugin: the statepoint map is correct; the same frame under gc
; "ocaml" stops llc, since that table has 16-bit sizes.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @fill(ptr)

define ptr addrspace(1) @big(ptr addrspace(1) %obj) gc "statepoint-example" {
  %buf = alloca [70000 x i8], align 16
  call void @fill(ptr %buf)
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @big(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
