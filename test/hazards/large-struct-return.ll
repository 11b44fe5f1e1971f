; A call returning a struct too big for the return registers.
; Without the plugin: llc segfaults in instruction selection (from 4 words on
; x86-64; also with 9 on AArch64).
; RUN: %runs-right
; RUN: %needs-its-roots


define i64 @last(ptr addrspace(1) %obj) gc "statepoint-example" {
  %m = call { i64, i64, i64, i64, i64 } @measure(ptr addrspace(1) %obj)
  %v = extractvalue { i64, i64, i64, i64, i64 } %m, 4
  ret i64 %v
}

declare ptr addrspace(1) @box(i64)
declare void @expect(i64, i64)
declare void @may_collect()

define weak { i64, i64, i64, i64, i64 } @measure(ptr addrspace(1) %obj) gc "statepoint-example" {
  call void @may_collect()
  %value = load i64, ptr addrspace(1) %obj
  %result = insertvalue { i64, i64, i64, i64, i64 } zeroinitializer, i64 %value, 4
  ret { i64, i64, i64, i64, i64 } %result
}

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %last = call i64 @last(ptr addrspace(1) %obj) noinline
  call void @expect(i64 %last, i64 42)
  ret i32 0
}
