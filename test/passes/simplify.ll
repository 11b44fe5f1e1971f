; RUN: %pass=stillpoint-simplify | FileCheck %s

declare ptr addrspace(1) @still_alloc_tagged(i64, i64, i64)
declare i64 @still_tag(ptr addrspace(1))
declare void @still_raise(ptr addrspace(1))
declare ptr addrspace(1) @still_caught()
declare i32 @still_personality()
declare void @use(ptr addrspace(1))

; CHECK-LABEL: @local_object(
; CHECK-NEXT: call void @use(ptr addrspace(1) null)
; CHECK-NEXT: %sum = add i64 %n, 7
define i64 @local_object(i64 %n) gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc_tagged(i64 7, i64 1, i64 8)
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  store i64 %n, ptr addrspace(1) %field
  %zero = load ptr addrspace(1), ptr addrspace(1) %object
  call void @use(ptr addrspace(1) %zero)
  %value = load i64, ptr addrspace(1) %field
  %tag = call i64 @still_tag(ptr addrspace(1) %object)
  %sum = add i64 %value, %tag
  ret i64 %sum
}

; CHECK-LABEL: @escaping_object(
; CHECK-NEXT: call {{.*}}@still_alloc_tagged
define void @escaping_object() gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc_tagged(i64 0, i64 1, i64 0)
  call void @use(ptr addrspace(1) %object)
  ret void
}

; CHECK-LABEL: @caught_at_once(
; CHECK-NEXT: br label %handler
; CHECK: handler:
; CHECK-NEXT: phi ptr addrspace(1) {{.*}}[ %exception, %0 ]
define ptr addrspace(1) @caught_at_once(ptr addrspace(1) %exception) gc "stillpoint" personality ptr @still_personality {
  invoke void @still_raise(ptr addrspace(1) %exception) to label %never unwind label %pad
never:
  unreachable
pad:
  %unused = landingpad token cleanup
  %caught = call ptr addrspace(1) @still_caught()
  ret ptr addrspace(1) %caught
}
