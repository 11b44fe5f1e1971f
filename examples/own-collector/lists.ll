; Reverses a list of 1 to 100 a thousand times, on the heap of semispace.c.

@latest = global ptr addrspace(1) null
@format = constant [5 x i8] c"%ld\0A\00"

declare ptr addrspace(1) @still_call_with_frames(i64, ptr)
declare ptr @allocate(i64, ptr)
declare i32 @printf(ptr, ...)

define internal ptr addrspace(1) @cons(i64 %value, ptr addrspace(1) %rest) gc "stillpoint" {
  ; One reference, and one other word.
  %cell = call ptr addrspace(1) @still_call_with_frames(i64 u0x100000002, ptr @allocate)
  store ptr addrspace(1) %rest, ptr addrspace(1) %cell
  %field = getelementptr i8, ptr addrspace(1) %cell, i64 8
  store i64 %value, ptr addrspace(1) %field
  ret ptr addrspace(1) %cell
}

define internal ptr addrspace(1) @count_down(i64 %n) gc "stillpoint" {
  %ended = icmp eq i64 %n, 0
  br i1 %ended, label %none, label %more
none:
  ret ptr addrspace(1) null
more:
  %less = sub i64 %n, 1
  %rest = call ptr addrspace(1) @count_down(i64 %less)
  %list = call ptr addrspace(1) @cons(i64 %n, ptr addrspace(1) %rest)
  ret ptr addrspace(1) %list
}

define internal ptr addrspace(1) @reverse(ptr addrspace(1) %list, ptr addrspace(1) %done) gc "stillpoint" {
  %ended = icmp eq ptr addrspace(1) %list, null
  br i1 %ended, label %none, label %more
none:
  ret ptr addrspace(1) %done
more:
  %field = getelementptr i8, ptr addrspace(1) %list, i64 8
  %value = load i64, ptr addrspace(1) %field
  %longer = call ptr addrspace(1) @cons(i64 %value, ptr addrspace(1) %done)
  %rest = load ptr addrspace(1), ptr addrspace(1) %list
  %all = call ptr addrspace(1) @reverse(ptr addrspace(1) %rest, ptr addrspace(1) %longer)
  ret ptr addrspace(1) %all
}

define i32 @main() gc "stillpoint" {
entry:
  %first = call ptr addrspace(1) @count_down(i64 100)
  store ptr addrspace(1) %first, ptr @latest
  br label %loop
loop:
  %round = phi i64 [ 1, %entry ], [ %next, %loop ]
  %list = load ptr addrspace(1), ptr @latest
  %reversed = call ptr addrspace(1) @reverse(ptr addrspace(1) %list, ptr addrspace(1) null)
  store ptr addrspace(1) %reversed, ptr @latest
  %next = add i64 %round, 1
  %ended = icmp eq i64 %round, 1000
  br i1 %ended, label %print, label %loop
print:
  %field = getelementptr i8, ptr addrspace(1) %reversed, i64 8
  %head = load i64, ptr addrspace(1) %field
  %original = getelementptr i8, ptr addrspace(1) %first, i64 8
  %kept = load i64, ptr addrspace(1) %original
  %sum = add i64 %head, %kept
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret i32 0
}
