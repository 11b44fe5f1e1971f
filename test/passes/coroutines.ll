; RUN: %pass=stillpoint-adopt,stillpoint-coroutines | FileCheck %s

declare ptr @malloc(i64)
declare void @use(ptr addrspace(1))

; The frame holds a base and a distance, and not the derived pointer.
; CHECK: %task.Frame = type { ptr, ptr, ptr addrspace(1), i64, i1 }
; CHECK: @still.offsets{{.*}} = {{.*}} [i32 16]
; CHECK: call ptr addrspace(1) @still_alloc_object(ptr @task.layout
; CHECK-NEXT: @still_handle_pin
define ptr @task(ptr addrspace(1) %p, i64 %i) presplitcoroutine gc "stillpoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %at = getelementptr i8, ptr addrspace(1) %p, i64 %i
  %state = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %state, label %leave [ i8 0, label %resumed ]
resumed:
  call void @use(ptr addrspace(1) %at)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
