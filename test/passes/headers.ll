; RUN: %pass=stillpoint-headers | FileCheck %s

declare i64 @still_tag(ptr addrspace(1))

; CHECK: getelementptr i8, ptr addrspace(1) %p, i64 -8
; CHECK-NEXT: %header = load i64
; CHECK-NEXT: lshr i64 %header, 52
define i64 @tag(ptr addrspace(1) %p) gc "stillpoint" {
  %tag = call i64 @still_tag(ptr addrspace(1) %p)
  ret i64 %tag
}
