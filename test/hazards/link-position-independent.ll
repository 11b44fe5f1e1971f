; A whole program, compiled with -relocation-model=pic and linked as a PIE or
; shared library.
; Without the plugin: lld refuses the absolute relocations in .llvm_stackmaps,
; also under full and thin LTO; GNU ld and gold make text relocations.
; RUN: %llc -relocation-model=pic -filetype=obj %s -o %t.o
; RUN: for linker in bfd gold lld; do \
; RUN:   %clang -fuse-ld=$linker -pie -Wl,-z,text %t.o %support %runtime -o %t \
; RUN:   && %stress %t \
; RUN:   && %clang -fuse-ld=$linker -shared -Wl,-z,text %t.o -o %t.so || exit 1; done
; RUN: %needs-its-roots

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
