; A stack object cast to a reference and merged with a heap one.
; Without the plugin: opt segfaults in the rewrite.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()

define i64 @either(i1 %small, ptr addrspace(1) %heap) gc "statepoint-example" {
  %box = alloca i64
  store i64 7, ptr %box
  %ref = addrspacecast ptr %box to ptr addrspace(1)
  %obj = select i1 %small, ptr addrspace(1) %ref, ptr addrspace(1) %heap
  call void @may_collect()
  %v = load i64, ptr addrspace(1) %obj
  ret i64 %v
}

declare ptr addrspace(1) @box(i64)
declare void @expect(i64, i64)

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %heap = call i64 @either(i1 false, ptr addrspace(1) %obj) noinline
  call void @expect(i64 %heap, i64 42)
  %stack = call i64 @either(i1 true, ptr addrspace(1) null) noinline
  call void @expect(i64 %stack, i64 7)
  ret i32 0
}
