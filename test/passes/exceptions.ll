; RUN: %pass=stillpoint-exceptions | FileCheck %s

declare void @still_raise(ptr addrspace(1))
declare ptr addrspace(1) @still_caught()
declare i32 @still_personality()
declare void @body() gc "stillpoint"

; The exception is read before anything that may collect.
; CHECK: cleanup
; CHECK-NEXT: [[CAUGHT:%.*]] = load ptr addrspace(1), ptr {{.*}}@still_thread, i64 48
; CHECK-NEXT: call void @body()
; CHECK-NEXT: call void @still_raise_stub(ptr addrspace(1) [[CAUGHT]])
define void @raise_again() gc "stillpoint" personality ptr @still_personality {
  invoke void @body() to label %done unwind label %pad
done:
  ret void
pad:
  %unused = landingpad token cleanup
  call void @body()
  %exception = call ptr addrspace(1) @still_caught()
  call void @still_raise(ptr addrspace(1) %exception)
  unreachable
}
