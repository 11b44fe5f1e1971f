; A heap-to-heap memcpy of a reference field, then a call, then a load of that
; field.
; Without the plugin: default<O2> carries the field across the call as an i64
; and no root is recorded; correct if the data layout has ni:1.
; RUN: %runs-right
; RUN: %needs-its-roots

declare ptr addrspace(1) @allocate(i64)

define ptr addrspace(1) @move_cell(ptr addrspace(1) noalias %from, ptr addrspace(1) noalias %to) gc "statepoint-example" {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 8 %to, ptr addrspace(1) align 8 %from, i64 8, i1 false)
  %new = call ptr addrspace(1) @allocate(i64 8)
  %field = load ptr addrspace(1), ptr addrspace(1) %to
  store ptr addrspace(1) %field, ptr addrspace(1) %new
  ret ptr addrspace(1) %new
}

declare ptr addrspace(1) @cell(i64)
declare void @expect_cell(ptr addrspace(1), i64)

define i32 @main() gc "statepoint-example" {
  %from = call ptr addrspace(1) @cell(i64 42)
  %to = call ptr addrspace(1) @allocate(i64 8)
  %new = call ptr addrspace(1) @move_cell(ptr addrspace(1) %from, ptr addrspace(1) %to) noinline
  call void @expect_cell(ptr addrspace(1) %new, i64 42)
  ret i32 0
}
