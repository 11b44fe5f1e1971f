; A reference live across llvm.coro.suspend.
; Without the plugin: after default<O2> it is stored in the coroutine frame,
; which no table describes.
; RUN: %runs-right
; RUN: %needs-its-roots

declare ptr @malloc(i64)
declare void @use(ptr addrspace(1))

define ptr @task(ptr addrspace(1) %obj) presplitcoroutine gc "statepoint-example" {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %leave [ i8 0, label %resumed ]
resumed:
  call void @use(ptr addrspace(1) %obj)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr addrspace(1) @box(i64)
declare void @may_collect()

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %task = call ptr @task(ptr addrspace(1) %obj) noinline
  call void @may_collect()
  call void @llvm.coro.resume(ptr %task)
  ret i32 0
}
