; RUN: %pass=stillpoint-native-calls | FileCheck %s

declare void @unknown(ptr addrspace(1))
declare void @leaf() "gc-leaf-function"
declare void @managed() gc "stillpoint"
declare void @cooperative() "stillpoint-cooperative"

; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @leaf()
; CHECK-NEXT: call void @managed()
; CHECK-NEXT: call void @unknown.dispatch(ptr addrspace(1) %p)
; CHECK-NEXT: call void @cooperative.native()
; CHECK-NEXT: store ptr %f
; CHECK-NEXT: call void @indirect.dispatch()
define void @caller(ptr addrspace(1) %p, ptr %f) gc "stillpoint" {
  call void @leaf()
  call void @managed()
  call void @unknown(ptr addrspace(1) %p)
  call void @cooperative()
  call void %f()
  ret void
}

; CHECK-LABEL: define internal void @unknown.native(
; CHECK: store i64 1
; CHECK: store ptr addrspace(1) %0
; CHECK: call void @still_enter_native(ptr %transition, ptr {{.*}}, i32 0)
; CHECK-NEXT: invoke void @unknown(
; CHECK-COUNT-2: call void @still_leave_native
