; An invoke with an ordinary { ptr, i32 } landing pad and a live reference.
; Without the plugin: opt aborts: gc.relocate is given the pad, which is not a
; token.
; RUN: %runs-right
; RUN: %needs-its-roots

declare i32 @__gxx_personality_v0(...)

define ptr addrspace(1) @guarded(ptr addrspace(1) %obj) gc "statepoint-example" personality ptr @__gxx_personality_v0 {
  invoke void @collect_and_throw() to label %ok unwind label %pad
ok:
  ret ptr addrspace(1) %obj
pad:
  %lp = landingpad { ptr, i32 } catch ptr null
  %exn = extractvalue { ptr, i32 } %lp, 0
  call void @handle(ptr %exn, ptr addrspace(1) %obj)
  ret ptr addrspace(1) null
}

declare ptr addrspace(1) @box(i64)
declare void @expect(i64, i64)
declare void @use(ptr addrspace(1))
declare void @still_collect()

declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
@_ZTIi = external constant ptr

define weak void @collect_and_throw() gc "statepoint-example" {
  call void @still_collect()
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 7, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
}

declare ptr @__cxa_begin_catch(ptr)

define weak void @handle(ptr %exception, ptr addrspace(1) %obj) gc "statepoint-example" {
  call void @use(ptr addrspace(1) %obj)
  %thrown = call ptr @__cxa_begin_catch(ptr %exception)
  %number = load i32, ptr %thrown
  %found = zext i32 %number to i64
  call void @expect(i64 %found, i64 7)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %result = call ptr addrspace(1) @guarded(ptr addrspace(1) %obj) noinline
  %caught = icmp eq ptr addrspace(1) %result, null
  %found = zext i1 %caught to i64
  call void @expect(i64 %found, i64 1)
  ret i32 0
}
