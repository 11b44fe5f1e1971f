; RUN: %pass=stillpoint-addresses | FileCheck %s

declare void @collect() gc "stillpoint"
declare void @takes_bytes(ptr) gc "stillpoint"
declare ptr @strchr(ptr, i32) "gc-leaf-function"

; CHECK-LABEL: @recomputed(
; CHECK-NEXT: call void @collect()
; CHECK-NEXT: addrspacecast ptr addrspace(1) %p
define i8 @recomputed(ptr addrspace(1) %p) gc "stillpoint" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  call void @collect()
  %byte = load i8, ptr %raw
  ret i8 %byte
}

; CHECK-LABEL: @pinned(
; CHECK-NEXT: %pin = alloca ptr, align 8, !stillpoint.ambiguous
; CHECK: store ptr %found, ptr %pin
define i8 @pinned(ptr addrspace(1) %p) gc "stillpoint" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  %found = call ptr @strchr(ptr %raw, i32 44)
  call void @collect()
  %byte = load i8, ptr %found
  ret i8 %byte
}

; CHECK-LABEL: @passed(
; CHECK: store ptr %raw, ptr %pin
; CHECK-NEXT: {{^}}  call void @takes_bytes
; CHECK-NEXT: store ptr null, ptr %pin
define void @passed(ptr addrspace(1) %p) gc "stillpoint" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  tail call void @takes_bytes(ptr %raw)
  ret void
}

; CHECK-LABEL: @tag_test(
; CHECK-NEXT: ptrtoint
; CHECK-NEXT: call void @collect()
define i64 @tag_test(ptr addrspace(1) %p) gc "stillpoint" {
  %word = ptrtoint ptr addrspace(1) %p to i64
  call void @collect()
  %tag = and i64 %word, 1
  ret i64 %tag
}
