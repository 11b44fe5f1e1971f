; What every module of random programs starts with.

%Layout = type { i32, i32, i32, i32, ptr, ptr, ptr, i64 }
%Case = type { i32, i32, i32, i32, i64, ptr }

@two_offsets = constant [2 x i32] [i32 0, i32 8]
@node_layout = constant %Layout { i32 32, i32 0, i32 2, i32 0, ptr @two_offsets, ptr null, ptr null, i64 0 }
@aligned_layout = constant %Layout { i32 32, i32 1, i32 2, i32 0, ptr @two_offsets, ptr null, ptr null, i64 0 }
@word_layout = constant %Layout { i32 8, i32 0, i32 1, i32 0, ptr @two_offsets, ptr null, ptr null, i64 0 }
@union_cases = constant [2 x %Case] [
  %Case { i32 0, i32 4, i32 1, i32 1, i64 8, ptr @word_layout },
  %Case { i32 0, i32 4, i32 2, i32 2, i64 16, ptr @word_layout }]
@union_layout = constant %Layout { i32 24, i32 0, i32 0, i32 2, ptr null, ptr @union_cases, ptr null, i64 0 }
!1 = !{ptr @union_layout}

@zero = global i64 0
@garbage = thread_local global ptr addrspace(1) null
@mailbox = global ptr addrspace(1) null

declare ptr addrspace(1) @still_alloc(i64, i64)
declare ptr addrspace(1) @still_alloc_tagged(i64, i64, i64)
declare ptr addrspace(1) @still_alloc_object(ptr, i64, i64)
declare ptr addrspace(1) @still_alloc_fixed(ptr, i64, i64)
declare ptr addrspace(1) @still_resize(ptr addrspace(1), i64)
declare i64 @still_tag(ptr addrspace(1))
declare i64 @still_ref_count(ptr addrspace(1))
declare i64 @still_identity_hash(ptr addrspace(1)) "gc-leaf-function"
declare ptr @still_pin(ptr addrspace(1))
declare void @still_unpin(ptr)
declare ptr @still_handle_new(ptr addrspace(1))
declare ptr addrspace(1) @still_handle_get(ptr) "gc-leaf-function"
declare void @still_handle_free(ptr)
declare void @still_collect()
declare void @still_collect_minor()
declare void @still_raise(ptr addrspace(1)) noreturn
declare ptr addrspace(1) @still_caught()
declare i32 @still_personality(...)

declare i32 @__gxx_personality_v0(...)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn

; In Harness.cpp.
declare void @observe(ptr, i64) nounwind "gc-leaf-function"
declare void @call_back(ptr, ptr)
declare void @call_on_new_thread(ptr, ptr)
declare void @scramble_bytes(ptr, ptr)
declare void @throw_number(i64) noreturn
declare i64 @catch_number(ptr)
declare ptr addrspace(1) @native_node(ptr addrspace(1), ptr addrspace(1)) "stillpoint-cooperative"

; Under stress, a young collection.
define void @churn() noinline gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store volatile ptr addrspace(1) %object, ptr @garbage
  ret void
}

define void @observe_array(ptr %sum, ptr addrspace(1) %array) noinline gc "stillpoint" {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr i64, ptr addrspace(1) %array, i64 %index
  %word = load ptr addrspace(1), ptr addrspace(1) %slot
  call void @observe_word(ptr %sum, ptr addrspace(1) %word, i64 1)
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @observe_union(ptr %sum, ptr addrspace(1) %union) noinline gc "stillpoint" {
entry:
  %narrow = load i32, ptr addrspace(1) %union
  %tag = zext i32 %narrow to i64
  %no_reference = icmp eq i64 %tag, 0
  %in_first = icmp eq i64 %tag, 1
  %index = select i1 %in_first, i64 2, i64 1
  %number_slot = getelementptr i64, ptr addrspace(1) %union, i64 %index
  %number = load i64, ptr addrspace(1) %number_slot
  call void @observe(ptr %sum, i64 %number)
  br i1 %no_reference, label %exit, label %reference
reference:
  %slot = getelementptr i64, ptr addrspace(1) %union, i64 %tag
  %word = load ptr addrspace(1), ptr addrspace(1) %slot
  call void @observe_word(ptr %sum, ptr addrspace(1) %word, i64 2)
  br label %exit
exit:
  ret void
}

; Swaps a letter for the last that any thread left, and returns zero if that one
; still holds the same number as its enclosure.
define i64 @swap_mail(i64 %number) noinline gc "stillpoint" {
entry:
  %enclosure = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %enclosure
  %letter = call ptr addrspace(1) @still_alloc(i64 1, i64 8)
  store ptr addrspace(1) %enclosure, ptr addrspace(1) %letter
  %copy = getelementptr i64, ptr addrspace(1) %letter, i64 1
  store i64 %number, ptr addrspace(1) %copy
  %received = atomicrmw xchg ptr @mailbox, ptr addrspace(1) %letter acq_rel
  call void @churn()
  %first = icmp eq ptr addrspace(1) %received, null
  br i1 %first, label %exit, label %read
read:
  %inner = load ptr addrspace(1), ptr addrspace(1) %received
  %a = load i64, ptr addrspace(1) %inner
  %outer = getelementptr i64, ptr addrspace(1) %received, i64 1
  %b = load i64, ptr addrspace(1) %outer
  %difference = sub i64 %a, %b
  ret i64 %difference
exit:
  ret i64 0
}
