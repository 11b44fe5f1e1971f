; RUN: %opt -passes=stillpoint-peel-checks -S %s | FileCheck %s

; The length is loaded and checked on the first trip alone.
; CHECK-LABEL: define void @invariant
; CHECK: load i64, ptr addrspace(1) %array
; CHECK: {{^}}loop:
; CHECK-NOT: load
; CHECK-NOT: %k
; CHECK: store
define void @invariant(ptr addrspace(1) %array, ptr addrspace(1) noalias %out,
                       i64 %k, i64 %n) gc "stillpoint" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %n
  br i1 %more, label %check, label %done
check:
  %length = load i64, ptr addrspace(1) %array
  %within = icmp ult i64 %k, %length
  br i1 %within, label %body, label %done
body:
  %slot = getelementptr i64, ptr addrspace(1) %out, i64 %i
  store i64 %length, ptr addrspace(1) %slot
  %next = add i64 %i, 1
  br label %loop
done:
  ret void
}

; Here the store may change the length, so peeling would gain nothing.
; CHECK-LABEL: define void @overwritten
; CHECK-NOT: %length.peel
define void @overwritten(ptr addrspace(1) %array, ptr addrspace(1) %out, i64 %k)
    gc "stillpoint" {
entry:
  br label %loop
loop:
  %length = load i64, ptr addrspace(1) %array
  %within = icmp ult i64 %k, %length
  br i1 %within, label %body, label %done
body:
  store i64 0, ptr addrspace(1) %out
  br label %loop
done:
  ret void
}
