; An object placed on the stack with an alloca in the managed address space.
; Without the plugin: opt segfaults in the rewrite.
; RUN: %runs-right

declare void @may_collect()

define i64 @on_stack() gc "statepoint-example" {
  %box = alloca i64, addrspace(1)
  store i64 7, ptr addrspace(1) %box
  call void @may_collect()
  %v = load i64, ptr addrspace(1) %box
  ret i64 %v
}

declare void @expect(i64, i64)

define i32 @main() gc "statepoint-example" {
  %value = call i64 @on_stack() noinline
  call void @expect(i64 %value, i64 7)
  ret i32 0
}
