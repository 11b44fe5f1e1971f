; A reference cast to address space 0 and read after a call.
; Without the plugin: compiles; no root is recorded and the old address is read;
; verify<safepoint-ir> accepts it.
; RUN: %runs-right

declare ptr addrspace(1) @box(i64)
declare void @expect(i64, i64)
declare void @may_collect()

define i64 @peek(ptr addrspace(1) %obj) gc "statepoint-example" {
  %raw = addrspacecast ptr addrspace(1) %obj to ptr
  call void @may_collect()
  %v = load i64, ptr %raw
  ret i64 %v
}

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %v = call i64 @peek(ptr addrspace(1) %obj)
  call void @expect(i64 %v, i64 42)
  ret i32 0
}
