; A whole program with one unused function, compiled with -function-sections.
; Without the plugin: --gc-sections (GNU ld, gold, lld) and -dead_strip
; (ld64.lld) delete the whole stack map without a word.
; RUN: %stillc -O2 -ffunction-sections -c %s -o %t.o
; RUN: for linker in bfd lld; do \
; RUN:   %stillc -fuse-ld=$linker -Wl,--gc-sections %t.o %support -o %t \
; RUN:   && %stress %t && still-dump %t | FileCheck %s --implicit-check-not=never_called || exit 1; done
; RUN: %stillc -fuse-ld=gold -Wl,--gc-sections %t.o %support -o %t && %stress %t
; RUN: %needs-its-roots
; CHECK: keep

declare void @may_collect()
declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define ptr addrspace(1) @keep(ptr addrspace(1) %obj) noinline gc "statepoint-example" {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

define ptr addrspace(1) @never_called(ptr addrspace(1) %obj) gc "statepoint-example" {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @keep(ptr addrspace(1) %obj)
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
