; A struct value holding a reference, live across a call.
; Without the plugin: compiles; the second call records no root and the old
; address is returned.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()
declare { ptr addrspace(1), i64 } @make_slice()

define ptr addrspace(1) @first() gc "statepoint-example" {
  %slice = call { ptr addrspace(1), i64 } @make_slice()
  call void @may_collect()
  %obj = extractvalue { ptr addrspace(1), i64 } %slice, 0
  ret ptr addrspace(1) %obj
}

declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @first() noinline
  call void @use(ptr addrspace(1) %obj)
  ret i32 0
}
