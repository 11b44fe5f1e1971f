; RUN: %pass=stillpoint-polls | FileCheck %s

declare ptr addrspace(1) @still_alloc(i64, i64)

; CHECK-LABEL: @spin(
; CHECK: loop:
; CHECK: @still_poll_stub
define void @spin(ptr %flag) gc "stillpoint" {
  br label %loop
loop:
  %set = load volatile i1, ptr %flag
  br i1 %set, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @allocating(
; CHECK-NOT: @still_poll_stub
define void @allocating() gc "stillpoint" {
  br label %loop
loop:
  call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  br label %loop
}

; CHECK-LABEL: @short(
; CHECK-NOT: @still_poll_stub
define void @short(ptr %out) gc "stillpoint" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 %i, ptr %out
  %next = add i64 %i, 1
  %ended = icmp eq i64 %next, 100
  br i1 %ended, label %done, label %loop
done:
  ret void
}

; The poll is between strips, and the body stays one block.
; CHECK-LABEL: @counted(
; CHECK: {{^}}loop:
; CHECK-NOT: call
; CHECK: br i1 {{.*}}, label %strip.end, label %loop
; CHECK: strip.next:
; CHECK: @still_poll_stub
define void @counted(ptr %out, i64 %n) gc "stillpoint" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr <4 x i32>, ptr %out, i64 %i
  store <4 x i32> zeroinitializer, ptr %at
  %next = add i64 %i, 1
  %ended = icmp eq i64 %next, %n
  br i1 %ended, label %done, label %loop
done:
  ret void
}

; One poll serves both calls, and the base case has none.
; CHECK-LABEL: @recursive(
; CHECK-NEXT: br i1 %stop
; CHECK: @still_poll_stub
; CHECK-NOT: @still_poll_stub
; CHECK: ret void
define void @recursive(i1 %stop) gc "stillpoint" {
  br i1 %stop, label %done, label %more
more:
  call void @recursive(i1 true)
  call void @recursive(i1 true)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @loop_by_longjmp(
; CHECK: call i32 @setjmp
; CHECK: still_poll_stub
; CHECK: call void @longjmp
declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
define void @loop_by_longjmp(ptr %buffer) gc "stillpoint" {
  call i32 @setjmp(ptr %buffer)
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
}
