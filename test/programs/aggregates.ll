; References in first-class structs, arrays and vectors.
; RUN: %stress-test-with-helpers
; PLATFORMS: all

declare ptr addrspace(1) @box(i64)
declare void @collect()
declare void @expect_box(ptr addrspace(1), i64)
declare ptr addrspace(1) @still_alloc(i64, i64)

%Nested = type { i8, [2 x { double, ptr addrspace(1) }], <2 x ptr addrspace(1)>, {} }

define %Nested @make(i64 %value) noinline gc "stillpoint" {
  %first = call ptr addrspace(1) @box(i64 %value)
  %half = insertvalue %Nested poison, ptr addrspace(1) %first, 1, 1, 1
  %second = call ptr addrspace(1) @box(i64 100)
  %lanes = insertelement <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %second, i32 1
  %whole = insertvalue %Nested %half, <2 x ptr addrspace(1)> %lanes, 2
  call void @collect()
  ret %Nested %whole
}

define void @check(%Nested %nested, i64 %value) noinline gc "stillpoint" {
  call void @collect()
  %row = extractvalue %Nested %nested, 1
  call void @collect()
  %first = extractvalue [2 x { double, ptr addrspace(1) }] %row, 1, 1
  call void @expect_box(ptr addrspace(1) %first, i64 %value)
  %lanes = extractvalue %Nested %nested, 2
  %second = extractelement <2 x ptr addrspace(1)> %lanes, i32 1
  call void @expect_box(ptr addrspace(1) %second, i64 100)
  ret void
}

define void @phi_select_freeze(i1 %true, i64 %three) noinline gc "stillpoint" {
entry:
  %one = call %Nested @make(i64 1)
  %two = call %Nested @make(i64 2)
  br label %loop
loop:
  %count = phi i64 [ 1, %entry ], [ %next, %loop ]
  %a = phi %Nested [ %one, %entry ], [ %b, %loop ]
  %b = phi %Nested [ %two, %entry ], [ %frozen, %loop ]
  %frozen = freeze %Nested %a
  call void @collect()
  %next = add i64 %count, 1
  %done = icmp eq i64 %count, %three
  br i1 %done, label %exit, label %loop
exit:
  %chosen = select i1 %true, %Nested %b, %Nested zeroinitializer
  call void @check(%Nested %a, i64 1)
  call void @check(%Nested %chosen, i64 2)
  ret void
}

@saved = global %Nested zeroinitializer

define void @whole_loads_and_stores() noinline gc "stillpoint" {
  %old = call ptr addrspace(1) @still_alloc(i64 40, i64 0)
  %made = call %Nested @make(i64 3)
  store %Nested %made, ptr @saved
  call void @collect()
  %loaded = load %Nested, ptr @saved
  call void @check(%Nested %loaded, i64 3)
  %young = call ptr addrspace(1) @box(i64 4)
  %array = insertvalue [40 x ptr addrspace(1)] zeroinitializer, ptr addrspace(1) %young, 39
  store [40 x ptr addrspace(1)] %array, ptr addrspace(1) %old
  call void @collect()
  %copy = load [40 x ptr addrspace(1)], ptr addrspace(1) %old
  call void @collect()
  %last = extractvalue [40 x ptr addrspace(1)] %copy, 39
  call void @expect_box(ptr addrspace(1) %last, i64 4)
  ret void
}

; What the vectoriser makes of conditional and indexed accesses.
define void @masked(<4 x i1> %mask) noinline gc "stillpoint" {
  %stored = call ptr addrspace(1) @still_alloc(i64 4, i64 0)
  %scattered = call ptr addrspace(1) @still_alloc(i64 8, i64 0)
  %slots = getelementptr ptr addrspace(1), ptr addrspace(1) %scattered, <4 x i64> <i64 7, i64 5, i64 3, i64 1>
  call void @collect()
  %young = call ptr addrspace(1) @box(i64 5)
  %lane = insertelement <4 x ptr addrspace(1)> poison, ptr addrspace(1) %young, i32 0
  %splat = shufflevector <4 x ptr addrspace(1)> %lane, <4 x ptr addrspace(1)> poison, <4 x i32> zeroinitializer
  call void @llvm.masked.store.v4p1.p1(<4 x ptr addrspace(1)> %splat, ptr addrspace(1) align 8 %stored, <4 x i1> %mask)
  call void @llvm.masked.scatter.v4p1.v4p1(<4 x ptr addrspace(1)> %splat, <4 x ptr addrspace(1)> align 8 %slots, <4 x i1> %mask)
  call void @collect()
  %loaded = call <4 x ptr addrspace(1)> @llvm.masked.load.v4p1.p1(ptr addrspace(1) align 8 %stored, <4 x i1> %mask, <4 x ptr addrspace(1)> zeroinitializer)
  %gathered = call <4 x ptr addrspace(1)> @llvm.masked.gather.v4p1.v4p1(<4 x ptr addrspace(1)> align 8 %slots, <4 x i1> %mask, <4 x ptr addrspace(1)> %loaded)
  call void @collect()
  %a = extractelement <4 x ptr addrspace(1)> %loaded, i32 3
  %b = extractelement <4 x ptr addrspace(1)> %gathered, i32 1
  call void @expect_box(ptr addrspace(1) %a, i64 5)
  call void @expect_box(ptr addrspace(1) %b, i64 5)
  ret void
}

; The two lanes point outside different objects.
define void @vector_of_derived_pointers(i64 %far) noinline gc "stillpoint" {
  %a = call ptr addrspace(1) @box(i64 6)
  %b = call ptr addrspace(1) @box(i64 7)
  %one = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %a, i32 0
  %both = insertelement <2 x ptr addrspace(1)> %one, ptr addrspace(1) %b, i32 1
  %distant = getelementptr i8, <2 x ptr addrspace(1)> %both, i64 %far
  %swapped = shufflevector <2 x ptr addrspace(1)> %distant, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>
  call void @collect()
  %lane = extractelement <2 x ptr addrspace(1)> %swapped, i32 0
  %back = sub i64 0, %far
  %start = getelementptr i8, ptr addrspace(1) %lane, i64 %back
  call void @expect_box(ptr addrspace(1) %start, i64 7)
  ret void
}

define void @derived_pointer_in_a_struct(i1 %true, i64 %far) noinline gc "stillpoint" {
  %a = call ptr addrspace(1) @box(i64 8)
  %distant = getelementptr i8, ptr addrspace(1) %a, i64 %far
  %pair = insertvalue { ptr addrspace(1), i64 } { ptr addrspace(1) poison, i64 0 }, ptr addrspace(1) %distant, 0
  %chosen = select i1 %true, { ptr addrspace(1), i64 } %pair, { ptr addrspace(1), i64 } zeroinitializer
  call void @collect()
  %field = extractvalue { ptr addrspace(1), i64 } %chosen, 0
  %back = sub i64 0, %far
  %start = getelementptr i8, ptr addrspace(1) %field, i64 %back
  call void @expect_box(ptr addrspace(1) %start, i64 8)
  ret void
}

define i32 @main() gc "stillpoint" {
  call void @phi_select_freeze(i1 true, i64 3)
  call void @whole_loads_and_stores()
  call void @masked(<4 x i1> <i1 false, i1 true, i1 false, i1 true>)
  call void @vector_of_derived_pointers(i64 4096)
  call void @derived_pointer_in_a_struct(i1 true, i64 -100000)
  ret i32 0
}
