; RUN: %pass=stillpoint-allocations | FileCheck %s

declare ptr addrspace(1) @still_alloc(i64, i64)
declare ptr addrspace(1) @still_alloc_object(ptr, i64, i64)
declare void @collect() gc "stillpoint"

; One check for both objects, and only the field that is left out is zeroed.
; CHECK-LABEL: @neighbours(
; CHECK: call preserve_allcc void @still_refill_stub(i64 40)
; CHECK-NOT: @still_refill_stub
; CHECK: call void @llvm.memset{{.*}}, i8 0, i64 8,
; CHECK-NOT: @llvm.memset
; CHECK: store ptr addrspace(1) %p, ptr addrspace(1) %a, align 8, !stillpoint.unguarded
; CHECK: store ptr addrspace(1) %a, ptr addrspace(1) %b, align 8, !stillpoint.unguarded
; CHECK: call void @collect()
; CHECK-NEXT: store ptr addrspace(1) %b, ptr addrspace(1) %a, align 8{{$}}
define void @neighbours(ptr addrspace(1) %p) gc "stillpoint" {
  %a = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  store ptr addrspace(1) %p, ptr addrspace(1) %a
  %b = call ptr addrspace(1) @still_alloc(i64 2, i64 0)
  store ptr addrspace(1) %a, ptr addrspace(1) %b
  call void @collect()
  store ptr addrspace(1) %b, ptr addrspace(1) %a
  ret void
}

; CHECK-LABEL: @read_first(
; CHECK: @llvm.memset
; CHECK: %zero = load
define ptr addrspace(1) @read_first(ptr addrspace(1) %p) gc "stillpoint" {
  %a = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  %zero = load ptr addrspace(1), ptr addrspace(1) %a
  store ptr addrspace(1) %p, ptr addrspace(1) %a
  ret ptr addrspace(1) %zero
}

; CHECK-LABEL: @read_through_an_alias(
; CHECK: @llvm.memset
; CHECK: %zero = load
define ptr addrspace(1) @read_through_an_alias(ptr addrspace(1) %p) gc "stillpoint" {
  %a = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  %alias = freeze ptr addrspace(1) %a
  %zero = load ptr addrspace(1), ptr addrspace(1) %alias
  store ptr addrspace(1) %p, ptr addrspace(1) %a
  ret ptr addrspace(1) %zero
}

; CHECK-LABEL: @layout_made_at_run_time(
; CHECK: br i1 {{.*}}, label %small, label %large
; CHECK: @still_refill_stub
; CHECK: large:
; CHECK-NEXT: @still_alloc_object
define ptr addrspace(1) @layout_made_at_run_time(ptr %layout, i64 %n) gc "stillpoint" {
  %a = call ptr addrspace(1) @still_alloc_object(ptr %layout, i64 0, i64 %n)
  ret ptr addrspace(1) %a
}

; CHECK-LABEL: @cursor_in_a_register(
; CHECK: loop:
; CHECK-NEXT: [[CURSOR:%.*]] = phi i64
; CHECK-NEXT: add i64 [[CURSOR]], 16
define void @cursor_in_a_register() gc "stillpoint" {
  br label %loop
loop:
  call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  br label %loop
}

; Code generation would take cubic time over a long run of ordinary stores.
; CHECK-LABEL: @long_run(
; CHECK: call void @llvm.memset{{.*}}, i8 0, i64 336, i1 true)
; CHECK-NOT: @llvm.memset
; CHECK: store volatile ptr addrspace(1) %first, ptr addrspace(1) %second
define ptr addrspace(1) @long_run() gc "stillpoint" {
  %first = call ptr addrspace(1) @still_alloc(i64 20, i64 0)
  %second = call ptr addrspace(1) @still_alloc(i64 20, i64 0)
  store ptr addrspace(1) %first, ptr addrspace(1) %second
  ret ptr addrspace(1) %second
}
