; Valid IR that few front ends write. The status says which case failed.
; RUN: %stress-test
; PLATFORMS: all

declare ptr addrspace(1) @still_alloc(i64, i64)
declare void @still_collect()
declare void @still_raise(ptr addrspace(1))
declare i32 @still_personality(...)

define internal {} @unit() noinline gc "stillpoint" {
  call void @still_collect()
  ret {} zeroinitializer
}

; A result that takes no register, with a reference live over the invoke.
define internal i32 @empty_result() noinline gc "stillpoint" personality ptr @still_personality {
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store volatile i32 0, ptr addrspace(1) %box
  %nothing = invoke {} @unit() to label %done unwind label %pad
done:
  %status = load volatile i32, ptr addrspace(1) %box
  ret i32 %status
pad:
  landingpad token cleanup
  ret i32 1
}

define internal void @fail() noinline gc "stillpoint" {
  call void @still_raise(ptr addrspace(1) null)
  unreachable
}

; With no root, nothing here keeps GlobalISel from selecting the instructions.
define internal i32 @inner_handler() noinline gc "stillpoint" personality ptr @still_personality {
  invoke void @fail() to label %missed unwind label %pad
pad:
  landingpad token cleanup
  ret i32 0
missed:
  ret i32 2
}

define i32 @main() gc "stillpoint" personality ptr @still_personality {
  %first = call i32 @empty_result()
  %second = invoke i32 @inner_handler() to label %done unwind label %outer
outer:
  landingpad token cleanup
  ret i32 2
done:
  %status = or i32 %first, %second
  ret i32 %status
}
