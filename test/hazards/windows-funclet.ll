; A Windows cleanuppad with a live reference.
; Without the plugin: opt segfaults in the rewrite.
; RUN: not %llc %s -o /dev/null 2>&1 | FileCheck %s
; CHECK: error: {{.*}}guarded{{.*}}funclet

target triple = "x86_64-pc-windows-msvc"

declare void @may_collect()
declare void @release(ptr addrspace(1))
declare i32 @__CxxFrameHandler3(...)

define ptr addrspace(1) @guarded(ptr addrspace(1) %obj) gc "statepoint-example" personality ptr @__CxxFrameHandler3 {
  invoke void @may_collect() to label %ok unwind label %pad
ok:
  ret ptr addrspace(1) %obj
pad:
  %cp = cleanuppad within none []
  call void @release(ptr addrspace(1) %obj) [ "funclet"(token %cp) ]
  cleanupret from %cp unwind to caller
}
