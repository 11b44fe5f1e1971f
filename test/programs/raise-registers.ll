; A handler finds its values intact, whatever registers the callee would keep.
; RUN: %stress-test-with-helpers
; PLATFORMS: all

declare ptr addrspace(1) @box(i64)
declare void @expect_box(ptr addrspace(1), i64)
declare void @still_raise(ptr addrspace(1))
declare ptr addrspace(1) @still_caught()
declare i32 @still_personality()

define preserve_mostcc void @raise(double %x) noinline gc "stillpoint" {
  %square = fmul double %x, %x
  %exception = call ptr addrspace(1) @box(i64 1)
  %whole = fptosi double %square to i64
  call void @expect_box(ptr addrspace(1) %exception, i64 %whole)
  call void @still_raise(ptr addrspace(1) %exception)
  unreachable
}

define i64 @handle(i64 %number, double %real, double %one) noinline gc "stillpoint" personality ptr @still_personality {
  invoke preserve_mostcc void @raise(double %one) to label %never unwind label %pad
never:
  unreachable
pad:
  %unused = landingpad token cleanup
  %exception = call ptr addrspace(1) @still_caught()
  %whole = fptosi double %real to i64
  %sum = add i64 %number, %whole
  ret i64 %sum
}

define i32 @main() gc "stillpoint" {
  %expected = call ptr addrspace(1) @box(i64 42)
  %sum = call i64 @handle(i64 40, double 2.0, double 1.0)
  call void @expect_box(ptr addrspace(1) %expected, i64 %sum)
  ret i32 0
}
