; The address of an object taken before a call and again after it.
; Without the plugin: correct unoptimized; default<O2> reuses the first address
; and drops the root, also with ni:1.
; RUN: %runs-right

declare void @may_collect()
declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))
declare void @expect(i64, i64)

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %before = ptrtoint ptr addrspace(1) %obj to i64
  call void @may_collect()
  %after = ptrtoint ptr addrspace(1) %obj to i64
  call void @expect(i64 %before, i64 %after)
  %again = inttoptr i64 %before to ptr addrspace(1)
  call void @use(ptr addrspace(1) %again)
  ret i32 0
}
