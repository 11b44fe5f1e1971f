; A reference copied into an untyped stack buffer and copied back after a call.
; Without the plugin: compiles; no root is recorded; default<O2> turns the
; buffer into an i64, also with ni:1.
; RUN: %runs-right
; RUN: %needs-its-roots

declare ptr addrspace(1) @allocate(i64)

define ptr addrspace(1) @clone_cell(ptr addrspace(1) %cell) gc "statepoint-example" {
  %tmp = alloca [8 x i8], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr align 8 %tmp, ptr addrspace(1) align 8 %cell, i64 8, i1 false)
  %new = call ptr addrspace(1) @allocate(i64 8)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 8 %new, ptr align 8 %tmp, i64 8, i1 false)
  ret ptr addrspace(1) %new
}

declare ptr addrspace(1) @cell(i64)
declare void @expect_cell(ptr addrspace(1), i64)

define i32 @main() gc "statepoint-example" {
  %cell = call ptr addrspace(1) @cell(i64 42)
  %new = call ptr addrspace(1) @clone_cell(ptr addrspace(1) %cell) noinline
  call void @expect_cell(ptr addrspace(1) %new, i64 42)
  ret i32 0
}
