; Four scalar reference copies around an allocation, on x86-64-v3.
; Without the plugin: default<O2> makes one 32-byte root, whose alignment turns
; the frame size into 2^64-1.
; RUN: %runs-right
; RUN: %needs-its-roots

declare ptr addrspace(1) @allocate(i64)

define ptr addrspace(1) @clone_pair(ptr addrspace(1) %pair) "target-cpu"="x86-64-v3" gc "statepoint-example" {
  %at1 = getelementptr i8, ptr addrspace(1) %pair, i64 8
  %at2 = getelementptr i8, ptr addrspace(1) %pair, i64 16
  %at3 = getelementptr i8, ptr addrspace(1) %pair, i64 24
  %a = load ptr addrspace(1), ptr addrspace(1) %pair
  %b = load ptr addrspace(1), ptr addrspace(1) %at1
  %c = load ptr addrspace(1), ptr addrspace(1) %at2
  %d = load ptr addrspace(1), ptr addrspace(1) %at3
  %new = call ptr addrspace(1) @allocate(i64 32)
  %to1 = getelementptr i8, ptr addrspace(1) %new, i64 8
  %to2 = getelementptr i8, ptr addrspace(1) %new, i64 16
  %to3 = getelementptr i8, ptr addrspace(1) %new, i64 24
  store ptr addrspace(1) %a, ptr addrspace(1) %new
  store ptr addrspace(1) %b, ptr addrspace(1) %to1
  store ptr addrspace(1) %c, ptr addrspace(1) %to2
  store ptr addrspace(1) %d, ptr addrspace(1) %to3
  ret ptr addrspace(1) %new
}

declare ptr addrspace(1) @cell(i64)
declare void @expect_cell(ptr addrspace(1), i64)

define i32 @main() gc "statepoint-example" {
  %pair = call ptr addrspace(1) @cell(i64 42)
  %new = call ptr addrspace(1) @clone_pair(ptr addrspace(1) %pair) noinline
  call void @expect_cell(ptr addrspace(1) %new, i64 42)
  %last = getelementptr i8, ptr addrspace(1) %new, i64 24
  call void @expect_cell(ptr addrspace(1) %last, i64 42)
  ret i32 0
}
