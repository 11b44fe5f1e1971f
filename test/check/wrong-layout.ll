; A reference is stored in a word that the layout calls raw. --check stops at the
; store. Without it, verify names the word, and stress stops at the use.
; RUN: %stillc --check %s -o %t.exe
; RUN: not %run %t.exe 2>&1 | FileCheck %s
; RUN: %stillc %s -o %t.exe
; RUN: not %stress %t.exe 2>&1 | FileCheck %s --check-prefix=STRESS
; STRESS: warning: after collection {{.*}}, the raw word at offset 8 of the object at {{.*}} (tag 5, 0 references and 16 raw bytes) points at an object that has moved or died
; STRESS: the program uses {{.*}}, which was in an object that has moved or died
; STRESS-NEXT: #0 main

declare ptr addrspace(1) @still_alloc(i64, i64)
declare ptr addrspace(1) @still_alloc_tagged(i64, i64, i64)
declare void @still_collect()

@root = global ptr addrspace(1) null

define void @make_holder() noinline gc "stillpoint" {
  %holder = call ptr addrspace(1) @still_alloc_tagged(i64 5, i64 0, i64 16)
  store ptr addrspace(1) %holder, ptr @root
  ret void
}

define ptr addrspace(1) @field() noinline gc "stillpoint" {
  %holder = load ptr addrspace(1), ptr @root
  %field = getelementptr i8, ptr addrspace(1) %holder, i64 8
  ret ptr addrspace(1) %field
}

define i32 @main() gc "stillpoint" {
  call void @make_holder()
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  %before = call ptr addrspace(1) @field()
; CHECK: wrong-layout.ll:[[@LINE+2]] in 'main': a reference is stored in raw data
; CHECK-NEXT: allocated at {{.*}}wrong-layout.ll:18 in 'make_holder'
  store ptr addrspace(1) %box, ptr addrspace(1) %before
  call void @still_collect()
  %after = call ptr addrspace(1) @field()
  %stale = load ptr addrspace(1), ptr addrspace(1) %after
  %number = load i32, ptr addrspace(1) %stale
  ret i32 %number
}
