; A musttail call in a managed function.
; Without the plugin: opt aborts: "cannot guarantee tail call due to mismatched
; varargs".
; Three million frames would overflow the stack.
; RUN: %runs-right
; RUN: %needs-its-roots


define tailcc ptr addrspace(1) @step(ptr addrspace(1) %obj, i64 %n) gc "statepoint-example" {
  %m = sub i64 %n, 1
  %r = musttail call tailcc ptr addrspace(1) @next(ptr addrspace(1) %obj, i64 %m)
  ret ptr addrspace(1) %r
}

declare ptr addrspace(1) @box(i64)
declare void @may_collect()
declare void @use(ptr addrspace(1))

define weak tailcc ptr addrspace(1) @next(ptr addrspace(1) %obj, i64 %n) gc "statepoint-example" {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %last, label %again
again:
  %r = musttail call tailcc ptr addrspace(1) @step(ptr addrspace(1) %obj, i64 %n) noinline
  ret ptr addrspace(1) %r
last:
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call tailcc ptr addrspace(1) @step(ptr addrspace(1) %obj, i64 3000000)
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
