; What a compiler for a statically typed language might emit for the program
; below. It has no runtime library of its own.
;
; - A union is a tag and two words, wherever it is: in a variable, a generator's
;   frame or an array. The tag says whether the first word is a reference.
; - A slice is an address and a length. The address may be odd, may be in a
;   literal, and is often all that keeps its object alive.
; - Generators are LLVM coroutines.
;
;   union Value { Mark(u8), Number(i64), Name([]u8), List([]Value) }
;
;   fn compose(seed: i64, size: i64) -> []u8 {     // "(   7   ant )   owl ..."
;     let text = new [size * 8]u8
;     let pieces = "(   )   ant owl 12  7   bee 305 "
;     for i in 0..size * 2 {
;       seed = seed * 6364136223846793005 + 1442695040888963407
;       text[i * 4 ..][..4] = pieces[(seed >> 61) * 4 ..][..4]
;     }
;     return text
;   }
;
;   gen tokens(text: []u8) -> Value {
;     for at in 0..text.length step 4 {
;       match text[at] {
;         '(', ')' => yield Mark(text[at])
;         '0'..'9' => yield Number(text[at] - '0')
;         _        => yield Name(text[at + 1 ..][..2])
;       }
;     }
;   }
;
;   fn parse(input: Generator<Value>, depth: i64) -> Value {
;     let items: []Value = []
;     for token in input {
;       match token {
;         Mark(')') if depth > 0 => break
;         Mark('(') if depth < 6 => items.append(parse(input, depth + 1))
;         _                      => items.append(token)
;       }
;     }
;     return List(items[1 ..])                     // The head is dropped.
;   }
;
;   gen leaves(value: Value) -> Value {
;     match value {
;       List(items) => for item in items { for leaf in leaves(item) yield leaf }
;       _           => yield value
;     }
;   }
;
;   fn job(seed: i64, size: i64) -> i64 {
;     let total = 0
;     for leaf in leaves(parse(tokens(compose(seed, size)), 0)) {
;       total = (total * 31 + match leaf {
;         Name(name) => name[0] + name.length
;         Mark(n), Number(n) => n
;       }) % 1000003
;     }
;     return total
;   }

%Slice = type { ptr addrspace(1), i64 }
%Value = type { i32, [2 x i64] } ; Mark = 0, Number = 1, Name = 2, List = 3

; StillLayout and StillCase, from <stillpoint/contract.h>.
%Layout = type { i32, i32, i32, i32, ptr, ptr, ptr, i64 }
%Case = type { i32, i32, i32, i32, i64, ptr }

@slice.references = constant [1 x i32] [i32 0]
@slice.layout = constant %Layout { i32 16, i32 0, i32 1, i32 0, ptr @slice.references, ptr null, ptr null, i64 0 }

; While the 4-byte tag at offset 0 is from 2 to 3, there is a slice at offset 8.
@value.cases = constant [1 x %Case] [%Case { i32 0, i32 4, i32 2, i32 3, i64 8, ptr @slice.layout }]
@value.layout = constant %Layout { i32 24, i32 0, i32 0, i32 1, ptr null, ptr @value.cases, ptr null, i64 0 }
!0 = !{ptr @value.layout}

; A capacity, and then that many values.
@values.layout = constant %Layout { i32 8, i32 0, i32 0, i32 0, ptr null, ptr null, ptr @value.layout, i64 0 }

@pieces = constant [32 x i8] c"(   )   ant owl 12  7   bee 305 "

declare ptr addrspace(1) @still_alloc(i64, i64)
declare ptr addrspace(1) @still_alloc_object(ptr, i64, i64)
declare ptr @malloc(i64)
declare void @free(ptr)

; These may write to a generator's frame, which is in the heap.
define internal void @make_scalar(ptr %value, i32 %tag, i64 %number) alwaysinline gc "stillpoint" {
  store i32 %tag, ptr %value, !stillpoint.union !{}
  %payload = getelementptr %Value, ptr %value, i32 0, i32 1
  store i64 %number, ptr %payload, !stillpoint.union !{}
  ret void
}

define internal void @make_slice(ptr %value, i32 %tag, ptr addrspace(1) %data, i64 %length) alwaysinline gc "stillpoint" {
  store i32 %tag, ptr %value, !stillpoint.union !{}
  %half = insertvalue %Slice poison, ptr addrspace(1) %data, 0
  %slice = insertvalue %Slice %half, i64 %length, 1
  %payload = getelementptr %Value, ptr %value, i32 0, i32 1
  store %Slice %slice, ptr %payload
  ret void
}

; Runs a generator to its next yield, which it copies to `out`. Returns false if
; it has ended instead.
define internal i1 @next(ptr %generator, ptr %out) alwaysinline gc "stillpoint" {
entry:
  %ended = call i1 @llvm.coro.done(ptr %generator)
  br i1 %ended, label %nothing, label %resume
resume:
  call void @llvm.coro.resume(ptr %generator)
  %ends = call i1 @llvm.coro.done(ptr %generator)
  br i1 %ends, label %nothing, label %something
something:
  %yielded = call ptr @llvm.coro.promise(ptr %generator, i32 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %yielded, i64 24, i1 false)
  ret i1 true
nothing:
  ret i1 false
}

define internal %Slice @compose(i64 %seed, i64 %size) gc "stillpoint" {
entry:
  %length = mul i64 %size, 8
  %text = call ptr addrspace(1) @still_alloc(i64 0, i64 %length)
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ %at.next, %loop ]
  %state = phi i64 [ %seed, %entry ], [ %state.next, %loop ]
  %scaled = mul i64 %state, 6364136223846793005
  %state.next = add i64 %scaled, 1442695040888963407
  %choice = lshr i64 %state.next, 61
  %piece = getelementptr [4 x i8], ptr addrspace(1) addrspacecast (ptr @pieces to ptr addrspace(1)), i64 %choice
  %to = getelementptr i8, ptr addrspace(1) %text, i64 %at
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %piece, i64 4, i1 false)
  %at.next = add i64 %at, 4
  %more = icmp ult i64 %at.next, %length
  br i1 %more, label %loop, label %done
done:
  %half = insertvalue %Slice poison, ptr addrspace(1) %text, 0
  %slice = insertvalue %Slice %half, i64 %length, 1
  ret %Slice %slice
}

define internal ptr @tokens(%Slice %text) presplitcoroutine gc "stillpoint" {
entry:
  %yielded = alloca %Value, align 8, !stillpoint.layout !0
  %id = call token @llvm.coro.id(i32 8, ptr %yielded, ptr null, ptr null)
  %frame.size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %frame.size)
  %self = call ptr @llvm.coro.begin(token %id, ptr %frame)
  %data = extractvalue %Slice %text, 0
  %length = extractvalue %Slice %text, 1
  %end = getelementptr i8, ptr addrspace(1) %data, i64 %length
  br label %wait
wait:
  %cursor = phi ptr addrspace(1) [ %data, %entry ], [ %following, %mark ], [ %following, %number ], [ %following, %name ]
  %woken = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %woken, label %leave [ i8 0, label %test
                                   i8 1, label %destroy ]
test:
  %more = icmp ne ptr addrspace(1) %cursor, %end
  br i1 %more, label %read, label %finish
read:
  %following = getelementptr i8, ptr addrspace(1) %cursor, i64 4
  %byte = load i8, ptr addrspace(1) %cursor
  %code = zext i8 %byte to i64
  %is_mark = icmp ult i64 %code, 48
  br i1 %is_mark, label %mark, label %word
mark:
  call void @make_scalar(ptr %yielded, i32 0, i64 %code)
  br label %wait
word:
  %digit = sub i64 %code, 48
  %is_digit = icmp ult i64 %digit, 10
  br i1 %is_digit, label %number, label %name
number:
  call void @make_scalar(ptr %yielded, i32 1, i64 %digit)
  br label %wait
name:
  %letters = getelementptr i8, ptr addrspace(1) %cursor, i64 1
  call void @make_slice(ptr %yielded, i32 2, ptr addrspace(1) %letters, i64 2)
  br label %wait
finish:
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %leave [ i8 1, label %destroy ]
destroy:
  %memory = call ptr @llvm.coro.free(token %id, ptr %self)
  call void @free(ptr %memory)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %self, i1 false, token none)
  ret ptr %self
}

; A slice's capacity is the power of two, from four, that holds its length.
define internal %Slice @append(%Slice %items, ptr %value) gc "stillpoint" {
entry:
  %data = extractvalue %Slice %items, 0
  %length = extractvalue %Slice %items, 1
  %ones = call i64 @llvm.ctpop.i64(i64 %length)
  %round = icmp ule i64 %ones, 1
  %low = and i64 %length, 3
  %aligned = icmp eq i64 %low, 0
  %full = and i1 %round, %aligned
  br i1 %full, label %grow, label %add
grow:
  %double = shl i64 %length, 1
  %capacity = call i64 @llvm.umax.i64(i64 %double, i64 4)
  %array = call ptr addrspace(1) @still_alloc_object(ptr @values.layout, i64 0, i64 %capacity)
  %larger = getelementptr i8, ptr addrspace(1) %array, i64 8
  %bytes = mul i64 %length, 24
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 8 %larger, ptr addrspace(1) align 8 %data, i64 %bytes, i1 false)
  br label %add
add:
  %room = phi ptr addrspace(1) [ %data, %entry ], [ %larger, %grow ]
  %slot = getelementptr %Value, ptr addrspace(1) %room, i64 %length
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 8 %slot, ptr align 8 %value, i64 24, i1 false)
  %longer = add i64 %length, 1
  %half = insertvalue %Slice poison, ptr addrspace(1) %room, 0
  %result = insertvalue %Slice %half, i64 %longer, 1
  ret %Slice %result
}

define internal void @parse(ptr sret(%Value) %result, ptr %input, i64 %depth) gc "stillpoint" {
entry:
  %token = alloca %Value, align 8, !stillpoint.layout !0
  %payload = getelementptr %Value, ptr %token, i32 0, i32 1
  br label %loop
loop:
  %items = phi %Slice [ zeroinitializer, %entry ], [ %appended, %keep ]
  %more = call i1 @next(ptr %input, ptr %token)
  br i1 %more, label %match, label %done
match:
  %tag = load i32, ptr %token
  %is_mark = icmp eq i32 %tag, 0
  br i1 %is_mark, label %mark, label %keep
mark:
  %code = load i64, ptr %payload
  %opens = icmp eq i64 %code, 40
  br i1 %opens, label %open, label %close
close:
  %nested = icmp sgt i64 %depth, 0
  br i1 %nested, label %done, label %keep
open:
  %shallow = icmp slt i64 %depth, 6
  br i1 %shallow, label %descend, label %keep
descend:
  %deeper = add i64 %depth, 1
  call void @parse(ptr sret(%Value) %token, ptr %input, i64 %deeper)
  br label %keep
keep:
  %appended = call %Slice @append(%Slice %items, ptr %token)
  br label %loop
done:
  %data = extractvalue %Slice %items, 0
  %length = extractvalue %Slice %items, 1
  %dropped = call i64 @llvm.umin.i64(i64 %length, i64 1)
  %rest = getelementptr %Value, ptr addrspace(1) %data, i64 %dropped
  %rest.length = sub i64 %length, %dropped
  call void @make_slice(ptr %result, i32 3, ptr addrspace(1) %rest, i64 %rest.length)
  ret void
}

define internal ptr @leaves(ptr addrspace(1) %value) presplitcoroutine gc "stillpoint" {
entry:
  %yielded = alloca %Value, align 8, !stillpoint.layout !0
  %id = call token @llvm.coro.id(i32 8, ptr %yielded, ptr null, ptr null)
  %frame.size = call i64 @llvm.coro.size.i64()
  %frame = call ptr @malloc(i64 %frame.size)
  %self = call ptr @llvm.coro.begin(token %id, ptr %frame)
  call void @llvm.memcpy.p0.p1.i64(ptr align 8 %yielded, ptr addrspace(1) align 8 %value, i64 24, i1 false)
  %started = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %started, label %leave [ i8 0, label %match
                                     i8 1, label %destroy ]
match:
  %tag = load i32, ptr %yielded
  %is_list = icmp eq i32 %tag, 3
  br i1 %is_list, label %list, label %leaf
leaf:
  %after.leaf = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %after.leaf, label %leave [ i8 0, label %finish
                                        i8 1, label %destroy ]
list:
  %payload = getelementptr %Value, ptr %yielded, i32 0, i32 1
  %items = load %Slice, ptr %payload
  %data = extractvalue %Slice %items, 0
  %length = extractvalue %Slice %items, 1
  br label %test
test:
  %index = phi i64 [ 0, %list ], [ %index.next, %item.done ]
  %more = icmp ult i64 %index, %length
  br i1 %more, label %item, label %finish
item:
  %address = getelementptr %Value, ptr addrspace(1) %data, i64 %index
  %inner = call ptr @leaves(ptr addrspace(1) %address)
  br label %pull
pull:
  %found = call i1 @next(ptr %inner, ptr %yielded)
  br i1 %found, label %pass, label %item.done
pass:
  %after.item = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %after.item, label %leave [ i8 0, label %pull
                                        i8 1, label %abandon ]
item.done:
  call void @llvm.coro.destroy(ptr %inner)
  %index.next = add i64 %index, 1
  br label %test
abandon:
  call void @llvm.coro.destroy(ptr %inner)
  br label %destroy
finish:
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %leave [ i8 1, label %destroy ]
destroy:
  %memory = call ptr @llvm.coro.free(token %id, ptr %self)
  call void @free(ptr %memory)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %self, i1 false, token none)
  ret ptr %self
}

define i64 @job(i64 %seed, i64 %size) gc "stillpoint" {
entry:
  %tree = alloca %Value, align 8, !stillpoint.layout !0
  %leaf = alloca %Value, align 8, !stillpoint.layout !0
  %payload = getelementptr %Value, ptr %leaf, i32 0, i32 1
  %text = call %Slice @compose(i64 %seed, i64 %size)
  %input = call ptr @tokens(%Slice %text)
  call void @parse(ptr sret(%Value) %tree, ptr %input, i64 0)
  call void @llvm.coro.destroy(ptr %input)
  ; A reference may point at the stack, too.
  %root = addrspacecast ptr %tree to ptr addrspace(1)
  %walk = call ptr @leaves(ptr addrspace(1) %root)
  br label %loop
loop:
  %total = phi i64 [ 0, %entry ], [ %total.next, %mix ]
  %more = call i1 @next(ptr %walk, ptr %leaf)
  br i1 %more, label %match, label %done
match:
  %tag = load i32, ptr %leaf
  %is_name = icmp eq i32 %tag, 2
  br i1 %is_name, label %name, label %scalar
name:
  %letters = load %Slice, ptr %payload
  %letters.data = extractvalue %Slice %letters, 0
  %letters.length = extractvalue %Slice %letters, 1
  %byte = load i8, ptr addrspace(1) %letters.data
  %code = zext i8 %byte to i64
  %name.score = add i64 %code, %letters.length
  br label %mix
scalar:
  %number = load i64, ptr %payload
  br label %mix
mix:
  %score = phi i64 [ %name.score, %name ], [ %number, %scalar ]
  %scaled = mul i64 %total, 31
  %sum = add i64 %scaled, %score
  %total.next = urem i64 %sum, 1000003
  br label %loop
done:
  call void @llvm.coro.destroy(ptr %walk)
  ret i64 %total
}
