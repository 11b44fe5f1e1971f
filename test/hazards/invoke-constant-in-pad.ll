; A constant tagged integer in a reference, used in a landing pad.
; Without the plugin: with llc -O0 the pad reads a slot written only on the
; normal path, and returned garbage for 1; correct at -O2.
; RUN: %runs-right

declare i32 @__gxx_personality_v0(...)

define ptr addrspace(1) @or_default() gc "statepoint-example" personality ptr @__gxx_personality_v0 {
  %unit = inttoptr i64 1 to ptr addrspace(1)
  invoke void @collect_and_throw() to label %ok unwind label %pad
ok:
  ret ptr addrspace(1) null
pad:
  %lp = landingpad token catch ptr null
  ret ptr addrspace(1) %unit
}

declare void @expect(i64, i64)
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

define i32 @main() gc "statepoint-example" {
  %unit = call ptr addrspace(1) @or_default() noinline
  %is_unit = icmp eq ptr addrspace(1) %unit, inttoptr (i64 1 to ptr addrspace(1))
  %found = zext i1 %is_unit to i64
  call void @expect(i64 %found, i64 1)
  ret i32 0
}
