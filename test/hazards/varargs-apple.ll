; A call to a void variadic function on Apple arm64.
; Without the plugin: the variadic argument is left in x1 instead of being
; stored on the stack.
; RUN: %llc %s -o - | FileCheck %s
; CHECK: str x{{[0-9]+}}, [sp{{(, #-16)?}}]
; CHECK-NOT: bl
; CHECK: bl _log_values

target triple = "arm64-apple-macosx"

declare void @log_values(ptr, ...)

define void @report(ptr %format, i64 %x) gc "statepoint-example" {
  call void (ptr, ...) @log_values(ptr %format, i64 %x)
  ret void
}
