; RUN: %pass=stillpoint-adopt,stillpoint-pin-untyped -stillpoint-tables-only | FileCheck %s

define void @fill(ptr %room, ptr addrspace(1) %object) gc "stillpoint" {
  store ptr addrspace(1) %object, ptr %room
  ret void
}

declare void @elsewhere(ptr) gc "stillpoint"
declare i32 @puts(ptr)

; CHECK-LABEL: @buffers(
; CHECK-NEXT: %filled = {{.*}} !stillpoint.ambiguous
; CHECK-NEXT: %lent = {{.*}} !stillpoint.ambiguous
; CHECK-NEXT: %text = alloca [16 x i8], align 8{{$}}
define void @buffers(ptr addrspace(1) %object) gc "stillpoint" {
  %filled = alloca [16 x i8], align 8
  %lent = alloca [16 x i8], align 8
  %text = alloca [16 x i8], align 8
  call void @fill(ptr %filled, ptr addrspace(1) %object)
  call void @elsewhere(ptr %lent)
  call i32 @puts(ptr %text)
  ret void
}
