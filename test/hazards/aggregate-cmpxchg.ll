; The {reference, i1} result of cmpxchg, live across a call.
; Without the plugin: compiles; no root is recorded.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()

define ptr addrspace(1) @swap(ptr addrspace(1) %cell, ptr addrspace(1) %old, ptr addrspace(1) %new) gc "statepoint-example" {
  %pair = cmpxchg ptr addrspace(1) %cell, ptr addrspace(1) %old, ptr addrspace(1) %new seq_cst seq_cst
  call void @may_collect()
  %seen = extractvalue { ptr addrspace(1), i1 } %pair, 0
  ret ptr addrspace(1) %seen
}

declare ptr addrspace(1) @cell(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %cell = call ptr addrspace(1) @cell(i64 42)
  %seen = call ptr addrspace(1) @swap(ptr addrspace(1) %cell, ptr addrspace(1) null, ptr addrspace(1) null) noinline
  call void @use(ptr addrspace(1) %seen)
  ret i32 0
}
