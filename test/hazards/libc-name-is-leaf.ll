; Calls to qsort (calls back) and read (blocks) with a live reference.
; Without the plugin: both are taken for leaf calls because of their names: no
; statepoint, no stack map.
; RUN: %runs-right </dev/null
; RUN: %needs-its-roots </dev/null

declare void @qsort(ptr, i64, i64, ptr)
declare i64 @read(i32, ptr, i64)

define ptr addrspace(1) @sort_then_read(ptr addrspace(1) %obj, ptr %buf, ptr %managed_compare) gc "statepoint-example" {
  call void @qsort(ptr %buf, i64 4, i64 8, ptr %managed_compare)
  %n = call i64 @read(i32 0, ptr %buf, i64 32)
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @may_collect()
declare void @use(ptr addrspace(1))

define i32 @compare(ptr %a, ptr %b) gc "statepoint-example" {
  call void @may_collect()
  ret i32 0
}

define i32 @main() gc "statepoint-example" {
  %buffer = alloca [4 x i64]
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @sort_then_read(ptr addrspace(1) %obj, ptr %buffer, ptr @compare) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
