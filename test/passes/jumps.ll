; RUN: %pass=stillpoint-jumps | FileCheck %s

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)

; CHECK: @llvm.eh.unwind.init
; CHECK-NEXT: @_setjmp
; CHECK: @still_after_longjmp
; CHECK: @still_before_longjmp(ptr %buffer)
; CHECK-NEXT: @longjmp
define void @jump(ptr %buffer) gc "stillpoint" {
  call i32 @_setjmp(ptr %buffer)
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
}
