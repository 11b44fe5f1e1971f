; RUN: %pass=stillpoint-stack-objects | FileCheck %s

declare void @fill(ptr) gc "stillpoint"

; CHECK-LABEL: @variables(
; CHECK-DAG: %typed = alloca {{.*}} !stillpoint.roots [[TYPED:![0-9]+]]
; CHECK-DAG: %word = alloca {{.*}} !stillpoint.ambiguous
; CHECK-DAG: %number = alloca i64, align 8{{$}}
; CHECK-DAG: %chain = alloca {{.*}} !stillpoint.roots
; CHECK: call void @llvm.memset{{.*}} %typed, i8 0, i64 48
; CHECK-NOT: lifetime
; CHECK: ret void
; CHECK: [[TYPED]] = !{i64 0, i64 8, i64 3, i64 16}
define void @variables(ptr addrspace(1) %p, i64 %n) gc "stillpoint" {
  %typed = alloca [3 x { i64, ptr addrspace(1) }]
  %word = alloca i64
  %number = alloca i64
  call void @llvm.lifetime.start.p0(ptr %typed)
  store ptr addrspace(1) %p, ptr %word
  %sized = alloca ptr addrspace(1), i64 %n
  call void @fill(ptr %typed)
  call void @fill(ptr %number)
  ret void
}
