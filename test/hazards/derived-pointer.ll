; A loop cursor that starts one past the end of an array.
; Without the plugin: correct, but as (base, derived) pairs in which the base
; slot appears three times; a list of plain offsets cannot say this.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()

define i64 @sum_down(ptr addrspace(1) %array, i64 %n) gc "statepoint-example" {
entry:
  %end = getelementptr i64, ptr addrspace(1) %array, i64 %n
  br label %loop
loop:
  %cursor = phi ptr addrspace(1) [ %end, %entry ], [ %prev, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  call void @may_collect()
  %prev = getelementptr i64, ptr addrspace(1) %cursor, i64 -1
  %v = load i64, ptr addrspace(1) %prev
  %sum.next = add i64 %sum, %v
  %done = icmp eq ptr addrspace(1) %prev, %array
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %sum.next
}

declare ptr addrspace(1) @box(i64)
declare void @expect(i64, i64)

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %sum = call i64 @sum_down(ptr addrspace(1) %obj, i64 4) noinline
  call void @expect(i64 %sum, i64 174)
  ret i32 0
}
