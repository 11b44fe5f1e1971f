; The usual musttail workaround (marking the call gc-leaf-function), in a
; function that gets inlined.
; Without the plugin: after default<O2> the allocating call is in mid-function
; with no statepoint and %old is not relocated.
; RUN: %runs-right
; RUN: %needs-its-roots

declare ptr addrspace(1) @allocate(i64)

define internal ptr addrspace(1) @forward(i64 %n) alwaysinline gc "statepoint-example" {
  %r = musttail call ptr addrspace(1) @allocate(i64 %n) "gc-leaf-function"
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @pair_up(ptr addrspace(1) %old) gc "statepoint-example" {
  %new = call ptr addrspace(1) @forward(i64 16)
  store ptr addrspace(1) %old, ptr addrspace(1) %new
  ret ptr addrspace(1) %new
}

declare ptr addrspace(1) @box(i64)
declare void @expect_cell(ptr addrspace(1), i64)

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %pair = call ptr addrspace(1) @pair_up(ptr addrspace(1) %obj) noinline
  call void @expect_cell(ptr addrspace(1) %pair, i64 42)
  ret i32 0
}
