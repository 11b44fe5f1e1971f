; A plain managed function given straight to llc or clang -O2.
; Without the plugin: compiles; the object has no stack map section, because no
; default pipeline runs the rewrite.
; RUN: %runs-right
; RUN: %needs-its-roots
; RUN: %llc -relocation-model=pic -filetype=obj %s -o %t.o
; RUN: %clang %t.o %support %runtime -o %t && %stress %t

declare void @may_collect()

define ptr addrspace(1) @keep(ptr addrspace(1) %obj) gc "statepoint-example" {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @keep(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
