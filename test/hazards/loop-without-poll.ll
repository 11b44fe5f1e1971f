; A loop with no calls, waiting on another thread.
; Without the plugin: the rewrite adds no poll. place-safepoints does, but
; skipped a plugin's own strategy, and crashes if @gc.safepoint_poll is absent.
; RUN: %runs-right

define void @spin(ptr addrspace(1) %flag) gc "statepoint-example" {
entry:
  store atomic i64 1, ptr @spinning monotonic, align 8
  br label %loop
loop:
  %v = load atomic i64, ptr addrspace(1) %flag monotonic, align 8
  %set = icmp ne i64 %v, 0
  br i1 %set, label %exit, label %loop
exit:
  ret void
}

declare ptr addrspace(1) @box(i64)
declare void @may_collect()

declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

@flag = global ptr addrspace(1) null
@spinning = global i64 0

define ptr @collect_then_release(ptr %unused) gc "statepoint-example" {
entry:
  br label %wait
wait:
  %spinning = load atomic i64, ptr @spinning monotonic, align 8
  %ready = icmp ne i64 %spinning, 0
  br i1 %ready, label %release, label %wait
release:
  call void @may_collect()
  %flag = load ptr addrspace(1), ptr @flag
  store atomic i64 1, ptr addrspace(1) %flag monotonic, align 8
  ret ptr null
}

define i32 @main() gc "statepoint-example" {
  %flag = call ptr addrspace(1) @box(i64 0)
  store ptr addrspace(1) %flag, ptr @flag
  %thread = alloca i64
  call i32 @pthread_create(ptr %thread, ptr null, ptr @collect_then_release, ptr null)
  %current = load ptr addrspace(1), ptr @flag
  call void @spin(ptr addrspace(1) %current) noinline
  %id = load i64, ptr %thread
  call i32 @pthread_join(i64 %id, ptr null)
  ret i32 0
}
