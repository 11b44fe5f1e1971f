; A call to a variadic function that returns a value.
; Without the plugin: opt aborts: non-void vararg functions cannot be wrapped.
; RUN: %runs-right
; RUN: %needs-its-roots

declare i32 @log_values(ptr, ...)

define ptr addrspace(1) @report(ptr %format, ptr addrspace(1) %obj, double %x) gc "statepoint-example" {
  %n = call i32 (ptr, ...) @log_values(ptr %format, double %x)
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @report(ptr null, ptr addrspace(1) %obj, double 2.5) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
