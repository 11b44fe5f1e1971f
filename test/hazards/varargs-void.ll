; A call to a void variadic function with a double argument.
; Without the plugin: on x86-64 %al is no longer set; a C callee read 0 for 2.5.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @log_values(ptr, ...)

define ptr addrspace(1) @report(ptr %format, ptr addrspace(1) %obj, double %x) gc "statepoint-example" {
  call void (ptr, ...) @log_values(ptr %format, double %x)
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
