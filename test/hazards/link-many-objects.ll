; A linkonce_odr function, compiled once with -O2 and once with -O0 -frame-
; pointer=all, then linked together.
; Without the plugin: the section holds one blob per object, each under a local
; __LLVM_StackMaps; the two describe the one kept body with frame sizes 8 and
; 24.
; RUN: %stillc -O2 -c %s -o %t.2.o
; RUN: %stillc -O0 -fno-omit-frame-pointer -c %s -o %t.0.o
; RUN: for linker in bfd lld; do \
; RUN:   %stillc -fuse-ld=$linker %t.0.o %t.2.o %support -o %t && %stress %t \
; RUN:   && %stillc -fuse-ld=$linker %t.2.o %t.0.o %support -o %t && %stress %t || exit 1; done
; RUN: still-dump %t | FileCheck %s
; RUN: %needs-its-roots
; CHECK: shared
; CHECK-NOT: {{shared([^.]|$)}}

$shared = comdat any

declare void @may_collect()

define linkonce_odr ptr addrspace(1) @shared(ptr addrspace(1) %obj) comdat gc "statepoint-example" {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define weak i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @shared(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
