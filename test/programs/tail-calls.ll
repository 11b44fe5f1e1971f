; Tail calls stay jumps whatever their arguments: each chain here is too long
; for the stack.
; RUN: %stress-test-with-helpers
; PLATFORMS: all

declare ptr addrspace(1) @box(i64)
declare void @collect()
declare void @expect_box(ptr addrspace(1), i64)

define void @collect_now_and_then(i64 %n) noinline gc "stillpoint" {
  %phase = urem i64 %n, 250000
  %due = icmp ult i64 %phase, 2
  br i1 %due, label %yes, label %no
yes:
  call void @collect()
  br label %no
no:
  ret void
}

@wide_address = global ptr @wide

; The callee has more stack arguments than its caller.
define tailcc ptr addrspace(1) @narrow(i64 %n, ptr addrspace(1) %a, ptr addrspace(1) %b) noinline gc "stillpoint" {
  call void @collect_now_and_then(i64 %n)
  %done = icmp eq i64 %n, 0
  br i1 %done, label %last, label %again
again:
  %target = load volatile ptr, ptr @wide_address
  %r = musttail call tailcc ptr addrspace(1) %target(i64 %n, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, double 1.0, ptr addrspace(1) %b)
  ret ptr addrspace(1) %r
last:
  call void @expect_box(ptr addrspace(1) %b, i64 2)
  ret ptr addrspace(1) %a
}

define tailcc ptr addrspace(1) @wide(i64 %n, ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) %a2, ptr addrspace(1) %a3, ptr addrspace(1) %a4, ptr addrspace(1) %a5, ptr addrspace(1) %a6, ptr addrspace(1) %a7, ptr addrspace(1) %a8, ptr addrspace(1) %a9, double %step, ptr addrspace(1) %b) noinline gc "stillpoint" {
  call void @collect_now_and_then(i64 %n)
  %one = fptosi double %step to i64
  %m = sub i64 %n, %one
  %r = tail call tailcc ptr addrspace(1) @narrow(i64 %m, ptr addrspace(1) %a9, ptr addrspace(1) %b)
  ret ptr addrspace(1) %r
}

; The C convention, with arguments that change places on the stack.
define ptr addrspace(1) @rotate(i64 %n, ptr addrspace(1) %a0, ptr addrspace(1) %a1, ptr addrspace(1) %a2, ptr addrspace(1) %a3, ptr addrspace(1) %a4, ptr addrspace(1) %a5, ptr addrspace(1) %a6, ptr addrspace(1) %a7) noinline gc "stillpoint" {
  call void @collect_now_and_then(i64 %n)
  %done = icmp eq i64 %n, 0
  br i1 %done, label %last, label %again
again:
  %m = sub i64 %n, 1
  %r = musttail call ptr addrspace(1) @rotate(i64 %m, ptr addrspace(1) %a1, ptr addrspace(1) %a2, ptr addrspace(1) %a3, ptr addrspace(1) %a4, ptr addrspace(1) %a5, ptr addrspace(1) %a6, ptr addrspace(1) %a7, ptr addrspace(1) %a0)
  ret ptr addrspace(1) %r
last:
  ret ptr addrspace(1) %a0
}

define tailcc { ptr addrspace(1), i64 } @pair(i64 %n, { ptr addrspace(1), i64 } %value) noinline gc "stillpoint" {
  call void @collect_now_and_then(i64 %n)
  %done = icmp eq i64 %n, 0
  br i1 %done, label %last, label %again
again:
  %m = sub i64 %n, 1
  %r = musttail call tailcc { ptr addrspace(1), i64 } @pair(i64 %m, { ptr addrspace(1), i64 } %value)
  ret { ptr addrspace(1), i64 } %r
last:
  ret { ptr addrspace(1), i64 } %value
}

; A native callee cannot be jumped to, but it can be called.
declare i32 @atoi(ptr)
@digits = constant [3 x i8] c"42\00"

define i32 @to_native(ptr %text) noinline gc "stillpoint" {
  %r = musttail call i32 @atoi(ptr %text)
  ret i32 %r
}

define i32 @main() gc "stillpoint" {
  %a = call ptr addrspace(1) @box(i64 1)
  %b = call ptr addrspace(1) @box(i64 2)
  %first = call tailcc ptr addrspace(1) @narrow(i64 1000000, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @expect_box(ptr addrspace(1) %first, i64 1)
  %second = call ptr addrspace(1) @rotate(i64 1000007, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %a, ptr addrspace(1) %b)
  call void @expect_box(ptr addrspace(1) %second, i64 2)
  %value = insertvalue { ptr addrspace(1), i64 } zeroinitializer, ptr addrspace(1) %a, 0
  %result = call tailcc { ptr addrspace(1), i64 } @pair(i64 1000000, { ptr addrspace(1), i64 } %value)
  %third = extractvalue { ptr addrspace(1), i64 } %result, 0
  call void @expect_box(ptr addrspace(1) %third, i64 1)
  call void @expect_box(ptr addrspace(1) %b, i64 2)
  %number = call i32 @to_native(ptr @digits)
  %status = sub i32 %number, 42
  ret i32 %status
}
