; An internal function inside a COMDAT group, with two copies of the object
; linked together.
; Without the plugin: GNU ld and lld fail: .llvm_stackmaps refers to a discarded
; section.
; RUN: %stillc -O2 -c %s -o %t.2.o
; RUN: %stillc -O0 -fno-omit-frame-pointer -c %s -o %t.0.o
; RUN: for linker in bfd lld; do \
; RUN:   %stillc -fuse-ld=$linker %t.0.o %t.2.o %support -o %t && %stress %t \
; RUN:   && %stillc -fuse-ld=$linker %t.2.o %t.0.o %support -o %t && %stress %t || exit 1; done
; RUN: %needs-its-roots

$shared = comdat any

declare void @may_collect()

define internal ptr addrspace(1) @part(ptr addrspace(1) %obj) noinline comdat($shared) gc "statepoint-example" {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

define linkonce_odr ptr addrspace(1) @shared(ptr addrspace(1) %obj) comdat gc "statepoint-example" {
  %r = call ptr addrspace(1) @part(ptr addrspace(1) %obj)
  ret ptr addrspace(1) %r
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define weak i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @shared(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
