; RUN: %pass=stillpoint-untyped | FileCheck %s

%union.Payload = type { i64 }
%struct.Value = type { i32, %union.Payload }
%struct.Box = type { ptr addrspace(1), i64 }

; CHECK-LABEL: @member_of_a_union(
; CHECK: [[RAW:%.*]] = addrspacecast ptr addrspace(1) %payload to ptr
; CHECK-NEXT: store i64 %n, ptr [[RAW]]
; CHECK-NEXT: call void @stillpoint.settle.p1(
define void @member_of_a_union(ptr addrspace(1) %value, i64 %n) gc "stillpoint" {
  %payload = getelementptr %struct.Value, ptr addrspace(1) %value, i32 0, i32 1
  store i64 %n, ptr addrspace(1) %payload
  ret void
}

; CHECK-LABEL: @true_number(
; CHECK-NEXT: getelementptr
; CHECK-NEXT: store i64 %n, ptr addrspace(1) %number
; CHECK-NEXT: ret void
define void @true_number(ptr addrspace(1) %box, i64 %n) gc "stillpoint" {
  %number = getelementptr %struct.Box, ptr addrspace(1) %box, i32 0, i32 1
  store i64 %n, ptr addrspace(1) %number
  ret void
}

; CHECK-LABEL: @variable_of_two_types(
; CHECK: [[WORD:%.*]] = call i64 @stillpoint.word.p1(ptr addrspace(1) %object)
; CHECK-NEXT: store i64 [[WORD]], ptr %either
define i64 @variable_of_two_types(ptr addrspace(1) %object) gc "stillpoint" {
  %either = alloca %union.Payload
  store ptr addrspace(1) %object, ptr %either
  %word = load i64, ptr %either
  ret i64 %word
}
