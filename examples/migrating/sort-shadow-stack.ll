; Sorts a list by insertion and prints a checksum of the result. It keeps its
; roots on LLVM's shadow stack, for the collector in semispace.c.
; docs/migrating.md moves it to Stillpoint.

@format = constant [5 x i8] c"%ld\0A\00"

; An object of so many references, and then so many bytes.
declare ptr @allocate(i64, i64)
declare i32 @printf(ptr, ...)

; A cell is its tail and then its number.
define ptr @cons(i64 %number, ptr %list) gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  store ptr %list, ptr %root
  %cell = call ptr @allocate(i64 1, i64 8)
  %tail = load ptr, ptr %root
  store ptr %tail, ptr %cell
  %field = getelementptr i64, ptr %cell, i64 1
  store i64 %number, ptr %field
  ret ptr %cell
}

define ptr @insert(i64 %number, ptr %list) gc "shadow-stack" {
entry:
  %empty = icmp eq ptr %list, null
  br i1 %empty, label %here, label %compare
compare:
  %field = getelementptr i64, ptr %list, i64 1
  %first = load i64, ptr %field
  %smaller = icmp ule i64 %number, %first
  br i1 %smaller, label %here, label %later
here:
  %cell = call ptr @cons(i64 %number, ptr %list)
  ret ptr %cell
later:
  %tail = load ptr, ptr %list
  %list.rest = call ptr @insert(i64 %number, ptr %tail)
  %list.copy = call ptr @cons(i64 %first, ptr %list.rest)
  ret ptr %list.copy
}

define i32 @main() gc "shadow-stack" {
entry:
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr null)
  store ptr null, ptr %root
  br label %sort
sort:
  %number = phi i64 [ 1, %entry ], [ %number.next, %sort ]
  %list = load ptr, ptr %root
  %list.longer = call ptr @insert(i64 %number, ptr %list)
  store ptr %list.longer, ptr %root
  %tripled = mul i64 %number, 3
  %number.next = urem i64 %tripled, 31
  %again = icmp ne i64 %number.next, 1
  br i1 %again, label %sort, label %walk
walk:
  %cell = phi ptr [ %list.longer, %sort ], [ %tail, %walk ]
  %sum = phi i64 [ 0, %sort ], [ %sum.next, %walk ]
  %field = getelementptr i64, ptr %cell, i64 1
  %head = load i64, ptr %field
  %doubled = shl i64 %sum, 1
  %sum.next = add i64 %doubled, %head
  %tail = load ptr, ptr %cell
  %more = icmp ne ptr %tail, null
  br i1 %more, label %walk, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum.next)
  ret i32 0
}
