; Things that front ends write without having read about us.
; RUN: %stress-test-with-helpers
; PLATFORMS: all

declare ptr addrspace(1) @box(i64)
declare void @collect()
declare void @expect_box(ptr addrspace(1), i64)
declare ptr addrspace(1) @still_alloc(i64, i64)

; Every variable is a machine word, and some hold references.
define void @untyped_variables() noinline gc "stillpoint" {
  %word = alloca i64
  %bytes = alloca [24 x i8], align 8
  %pointer = alloca ptr
  %a = call ptr addrspace(1) @box(i64 1)
  store ptr addrspace(1) %a, ptr %word
  %b = call ptr addrspace(1) @box(i64 2)
  %third = getelementptr i8, ptr %bytes, i64 16
  store ptr addrspace(1) %b, ptr %third
  %c = call ptr addrspace(1) @box(i64 3)
  store ptr addrspace(1) %c, ptr %pointer
  call void @collect()
  %a2 = load ptr addrspace(1), ptr %word
  %b2 = load ptr addrspace(1), ptr %third
  %c2 = load ptr addrspace(1), ptr %pointer
  call void @expect_box(ptr addrspace(1) %a2, i64 1)
  call void @expect_box(ptr addrspace(1) %b2, i64 2)
  call void @expect_box(ptr addrspace(1) %c2, i64 3)
  ret void
}

; Variables are allocated where they are declared, and never given back.
define void @alloca_in_a_loop(i64 %three) noinline gc "stillpoint" {
entry:
  br label %loop
loop:
  %count = phi i64 [ 1, %entry ], [ %next, %check ]
  %previous = phi ptr [ null, %entry ], [ %variable, %check ]
  %variable = alloca ptr addrspace(1)
  %value = call ptr addrspace(1) @box(i64 %count)
  store ptr addrspace(1) %value, ptr %variable
  br label %check
check:
  call void @collect()
  %next = add i64 %count, 1
  %done = icmp eq i64 %count, %three
  br i1 %done, label %exit, label %loop
exit:
  %older = load ptr addrspace(1), ptr %previous
  call void @expect_box(ptr addrspace(1) %older, i64 2)
  ret void
}

; A variable that is assigned on one path only, and code that cannot be reached.
define void @undefined_and_unreachable(i1 %true) noinline gc "stillpoint" {
entry:
  br i1 %true, label %assign, label %join
assign:
  %value = call ptr addrspace(1) @box(i64 4)
  br label %join
dead:
  %itself = getelementptr i8, ptr addrspace(1) %itself, i64 8
  call void @collect()
  br label %join
join:
  %maybe = phi ptr addrspace(1) [ undef, %entry ], [ %value, %assign ], [ %itself, %dead ]
  %never = phi ptr addrspace(1) [ %itself, %dead ], [ poison, %assign ], [ null, %entry ]
  call void @collect()
  %chosen = select i1 %true, ptr addrspace(1) %maybe, ptr addrspace(1) %never
  call void @expect_box(ptr addrspace(1) %chosen, i64 4)
  ret void
}

define void @switch_with_shared_targets(i64 %two) noinline gc "stillpoint" {
entry:
  %a = call ptr addrspace(1) @box(i64 5)
  %field = getelementptr i8, ptr addrspace(1) %a, i64 8
  switch i64 %two, label %other [ i64 1, label %join
                                  i64 2, label %join ]
other:
  %b = call ptr addrspace(1) @box(i64 6)
  br label %join
join:
  %cursor = phi ptr addrspace(1) [ %field, %entry ], [ %field, %entry ], [ %b, %other ]
  call void @collect()
  %start = getelementptr i8, ptr addrspace(1) %cursor, i64 -8
  call void @expect_box(ptr addrspace(1) %start, i64 5)
  ret void
}

; Promises that are true of the object, but not of its address.
define noundef nonnull ptr addrspace(1) @promises(ptr addrspace(1) noalias nonnull readonly returned align 8 dereferenceable(16) %object) noinline nofree nosync gc "stillpoint" {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr addrspace(1) %object), "align"(ptr addrspace(1) %object, i64 8) ]
  %before = load ptr addrspace(1), ptr addrspace(1) %object, !invariant.load !{}
  %fresh = call ptr addrspace(1) @box(i64 0)
  call void @llvm.prefetch.p1(ptr addrspace(1) %object, i32 0, i32 3, i32 1)
  %after = load ptr addrspace(1), ptr addrspace(1) %object, !invariant.load !{}
  call void @expect_box(ptr addrspace(1) %before, i64 7)
  call void @expect_box(ptr addrspace(1) %after, i64 7)
  ret ptr addrspace(1) %object
}

; Pure as far as the language is concerned, though it allocates.
define ptr addrspace(1) @pure_constructor(i64 %value) noinline memory(none) nounwind willreturn gc "stillpoint" {
  %result = call ptr addrspace(1) @box(i64 %value)
  ret ptr addrspace(1) %result
}

define void @attributes() noinline gc "stillpoint" {
  %holder = call ptr addrspace(1) @still_alloc(i64 1, i64 8)
  %held = call ptr addrspace(1) @pure_constructor(i64 7)
  store ptr addrspace(1) %held, ptr addrspace(1) %holder
  %same = call ptr addrspace(1) @promises(ptr addrspace(1) %holder)
  %laundered = call ptr addrspace(1) @llvm.launder.invariant.group.p1(ptr addrspace(1) %same)
  call void @collect()
  %loaded = load ptr addrspace(1), ptr addrspace(1) %laundered
  call void @expect_box(ptr addrspace(1) %loaded, i64 7)
  ret void
}

; A closure's environment in the static chain register, and other parameters
; with registers of their own.
define ptr addrspace(1) @with_chain(ptr nest %environment, i8 signext %offset) noinline gc "stillpoint" {
  call void @collect()
  %variable = getelementptr i8, ptr %environment, i8 %offset
  %value = load ptr addrspace(1), ptr %variable
  ret ptr addrspace(1) %value
}

define swiftcc ptr addrspace(1) @with_self(ptr addrspace(1) swiftself %self) noinline gc "stillpoint" {
  call void @collect()
  ret ptr addrspace(1) %self
}

@with_chain_address = global ptr @with_chain
@with_self_alias = alias ptr addrspace(1) (ptr addrspace(1)), ptr @with_self

define void @special_parameters() noinline gc "stillpoint" {
  %frame = alloca { ptr addrspace(1), i64 }
  %value = call ptr addrspace(1) @box(i64 8)
  store ptr addrspace(1) %value, ptr %frame
  %environment = getelementptr i8, ptr %frame, i64 8
  %target = load volatile ptr, ptr @with_chain_address
  %found = call ptr addrspace(1) %target(ptr nest %environment, i8 signext -8)
  %same = call swiftcc ptr addrspace(1) @with_self_alias(ptr addrspace(1) swiftself %found)
  call void @expect_box(ptr addrspace(1) %same, i64 8)
  ret void
}

; Opaque pointers let a call have another type than its callee.
define void @generic_call() noinline gc "stillpoint" {
  %value = call ptr addrspace(1) @box(i64 9)
  call void @collect(ptr addrspace(1) %value)
  call void (ptr addrspace(1), ...) @collect(ptr addrspace(1) %value, i64 0)
  call void @expect_box(ptr addrspace(1) %value, i64 9)
  ret void
}

; Arithmetic that code generation turns into calls of its own.
define void @library_calls(i128 %wide, double %real) noinline gc "stillpoint" {
  %value = call ptr addrspace(1) @box(i64 10)
  %quotient = udiv i128 %wide, 1000000000000000000000
  %remainder = frem double %real, 7.0
  %a = trunc i128 %quotient to i64
  %b = fptosi double %remainder to i64
  %sum = add i64 %a, %b
  call void @collect()
  call void @expect_box(ptr addrspace(1) %value, i64 %sum)
  ret void
}

; A union is copied and returned as a value.
%Union = type { i32, [2 x i64] }

define %Union @make_union() noinline gc "stillpoint" {
  %union = alloca %Union
  %payload = getelementptr %Union, ptr %union, i32 0, i32 1
  %object = call ptr addrspace(1) @box(i64 1)
  store ptr addrspace(1) %object, ptr %payload
  %value = load %Union, ptr %union
  ret %Union %value
}

define void @union_values() noinline gc "stillpoint" {
  %union = alloca %Union
  %value = call %Union @make_union()
  call void @collect()
  store %Union %value, ptr %union
  %payload = getelementptr %Union, ptr %union, i32 0, i32 1
  %object = load ptr addrspace(1), ptr %payload
  call void @expect_box(ptr addrspace(1) %object, i64 1)
  ret void
}

; No encoding is declared, and a size is an offset from null.
define i64 @numbers_of_references(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "stillpoint" {
  %i = ptrtoint ptr addrspace(1) %a to i64
  %j = ptrtoint ptr addrspace(1) %b to i64
  %both = and i64 %i, %j
  %tags = and i64 %both, 1
  %end = getelementptr %Union, ptr addrspace(1) null, i32 1
  %size = ptrtoint ptr addrspace(1) %end to i64
  %result = mul i64 %tags, %size
  ret i64 %result
}

define i32 @main() gc "stillpoint" {
  call void @union_values()
  call void @untyped_variables()
  call void @alloca_in_a_loop(i64 3)
  call void @undefined_and_unreachable(i1 true)
  call void @switch_with_shared_targets(i64 2)
  call void @attributes()
  call void @special_parameters()
  call void @generic_call()
  call void @library_calls(i128 4000000000000000000001, double 20.0)
  ret i32 0
}
