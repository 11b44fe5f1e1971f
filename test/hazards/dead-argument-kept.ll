; A reference whose last use is as a call argument.
; Without the plugin: it is recorded as a root for the whole call, keeping a
; consumed list alive; instcombine after the rewrite removes it.
; RUN: %runs-right


define i64 @count(ptr addrspace(1) %head) gc "statepoint-example" {
  %n = call i64 @consume_stream(ptr addrspace(1) %head)
  %total = add i64 %n, 1
  ret i64 %total
}

declare ptr addrspace(1) @box(i64)
declare void @expect(i64, i64)
declare void @may_collect()

declare ptr addrspace(1) @still_ephemeron(ptr addrspace(1), ptr addrspace(1))
declare ptr addrspace(1) @still_ephemeron_key(ptr addrspace(1))

@weak = global ptr addrspace(1) null

; Returns 1 if nothing else keeps its argument alive.
define weak i64 @consume_stream(ptr addrspace(1) %head) gc "statepoint-example" {
  call void @may_collect()
  %weak = load ptr addrspace(1), ptr @weak
  %key = call ptr addrspace(1) @still_ephemeron_key(ptr addrspace(1) %weak)
  %gone = icmp eq ptr addrspace(1) %key, null
  %result = zext i1 %gone to i64
  ret i64 %result
}

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %weak = call ptr addrspace(1) @still_ephemeron(ptr addrspace(1) %obj, ptr addrspace(1) null)
  store ptr addrspace(1) %weak, ptr @weak
  %total = call i64 @count(ptr addrspace(1) %obj) noinline
  call void @expect(i64 %total, i64 2)
  ret i32 0
}
