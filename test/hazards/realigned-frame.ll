; An over-aligned alloca together with a variable-sized one.
; Without the plugin: the frame size is 2^64-1 and the root is relative to a
; base register (rbx; x19 on AArch64).
; The front end has written the statepoint itself.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @fill(ptr, ptr)

define ptr addrspace(1) @scratch(ptr addrspace(1) %obj, i64 %n) gc "statepoint-example" {
  %line = alloca [1024 x i8], align 64
  %buf = alloca i8, i64 %n, align 1
  %statepoint_token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (ptr, ptr)) @fill, i32 2, i32 0, ptr %line, ptr %buf, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %obj) ]
  %obj.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %statepoint_token, i32 0, i32 0)
  ret ptr addrspace(1) %obj.relocated
}


declare token @llvm.experimental.gc.statepoint.p0(i64 immarg, i32 immarg, ptr, i32 immarg, i32 immarg, ...)

declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32 immarg, i32 immarg) #0

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(none) }

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @scratch(ptr addrspace(1) %obj, i64 100) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
