; What a course compiler for Tiger emits for the program below. It was not
; written for a moving collector, and has only had its pointer type changed:
;
; - Variables that inner functions use live in a frame on the stack, which those
;   functions reach through static links. The rest live in allocas.
; - A string is its length and then its bytes. Literals have no header.
; - An array is the address of its first element, with its length before that.
; - A record is allocated first, and its fields are computed afterwards.
;
; let type tree = {key: string, count: int, left: tree, right: tree}
;     type trees = array of tree
;     type strings = array of string
;     type ints = array of int
;     function job(seed: int, size: int): int =
;       let var state := seed
;           var syllables := strings[8] of ""
;           var buckets := trees[16] of nil
;           var lengths := ints[16] of 0
;           function random(limit: int): int =
;             (state := mod(state * 1103515245 + 12345, 2147483648);
;              mod(state / 65536, limit))
;           function word(): string =
;             let var w := syllables[random(8)]
;             in for i := 1 to random(4) do
;                  w := concat(w, syllables[random(8)]);
;                w
;             end
;           function add(w: string) =
;             let function insert(t: tree): tree =
;                   if t = nil then
;                     (lengths[size(w)] := lengths[size(w)] + 1;
;                      tree{key = w, count = 1, left = nil, right = nil})
;                   else let var order := compare(w, t.key)
;                        in tree{key = t.key,
;                                count = t.count + (order = 0),
;                                left = if order < 0 then insert(t.left)
;                                       else t.left,
;                                right = if order > 0 then insert(t.right)
;                                        else t.right}
;                        end
;                 var bucket := mod(ord(w), 16)
;             in buckets[bucket] := insert(buckets[bucket])
;             end
;           function weigh(t: tree, depth: int): int =
;             if t = nil then 0
;             else t.count * size(t.key) * depth
;                  + weigh(t.left, depth + 1) + weigh(t.right, depth + 1)
;           var total := 0
;       in syllables[0] := "ka"; ... syllables[7] := "tor";
;          for i := 1 to size do add(word());
;          for i := 0 to 15 do
;            total := total + weigh(buckets[i], 1) + lengths[i] * i;
;          total
;       end
; in ... end

; A record's references come first, as still_alloc wants them.
%tree = type { ptr addrspace(1), ptr addrspace(1), ptr addrspace(1), i64 } ; key, left, right, count
%job.frame = type { i64, ptr addrspace(1), ptr addrspace(1), ptr addrspace(1) } ; state, syllables, buckets, lengths
%add.frame = type { ptr, ptr addrspace(1) } ; static link, w

@empty = private constant { i64, [0 x i8] } zeroinitializer
@ka = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"ka" }
@lo = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"lo" }
@mi = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"mi" }
@ne = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"ne" }
@pu = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"pu" }
@ra = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"ra" }
@si = private constant { i64, [2 x i8] } { i64 2, [2 x i8] c"si" }
@tor = private constant { i64, [3 x i8] } { i64 3, [3 x i8] c"tor" }

declare ptr addrspace(1) @still_alloc(i64, i64)

; In runtime.c.
declare ptr addrspace(1) @tiger_int_array(i64, i64) gc "stillpoint"
declare ptr addrspace(1) @tiger_reference_array(i64, ptr addrspace(1)) gc "stillpoint"
declare ptr addrspace(1) @tiger_concat(ptr addrspace(1), ptr addrspace(1)) gc "stillpoint"
declare i64 @tiger_compare(ptr addrspace(1), ptr addrspace(1)) gc "stillpoint"
declare void @tiger_bad_index(i64) noreturn gc "stillpoint"

; The address of array[index].
define internal ptr addrspace(1) @element(ptr addrspace(1) %array, i64 %index) alwaysinline gc "stillpoint" {
entry:
  %length.address = getelementptr i64, ptr addrspace(1) %array, i64 -1
  %length = load i64, ptr addrspace(1) %length.address
  %inside = icmp ult i64 %index, %length
  br i1 %inside, label %good, label %bad
good:
  %address = getelementptr i64, ptr addrspace(1) %array, i64 %index
  ret ptr addrspace(1) %address
bad:
  call void @tiger_bad_index(i64 %index)
  unreachable
}

define internal i64 @job.random(ptr %link, i64 %limit) gc "stillpoint" {
  %state = load i64, ptr %link
  %scaled = mul i64 %state, 1103515245
  %shifted = add i64 %scaled, 12345
  %next = srem i64 %shifted, 2147483648
  store i64 %next, ptr %link
  %high = sdiv i64 %next, 65536
  %result = srem i64 %high, %limit
  ret i64 %result
}

define internal ptr addrspace(1) @job.word(ptr %link) gc "stillpoint" {
entry:
  %w = alloca ptr addrspace(1)
  %i = alloca i64
  %syllables.address = getelementptr %job.frame, ptr %link, i32 0, i32 1
  %syllables = load ptr addrspace(1), ptr %syllables.address
  %choice = call i64 @job.random(ptr %link, i64 8)
  %first.address = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 %choice)
  %first = load ptr addrspace(1), ptr addrspace(1) %first.address
  store ptr addrspace(1) %first, ptr %w
  store i64 1, ptr %i
  %limit = call i64 @job.random(ptr %link, i64 4)
  br label %test
test:
  %i.value = load i64, ptr %i
  %more = icmp sle i64 %i.value, %limit
  br i1 %more, label %body, label %done
body:
  %prefix = load ptr addrspace(1), ptr %w
  %next.choice = call i64 @job.random(ptr %link, i64 8)
  %next.address = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 %next.choice)
  %next = load ptr addrspace(1), ptr addrspace(1) %next.address
  %longer = call ptr addrspace(1) @tiger_concat(ptr addrspace(1) %prefix, ptr addrspace(1) %next)
  store ptr addrspace(1) %longer, ptr %w
  %i.next = add i64 %i.value, 1
  store i64 %i.next, ptr %i
  br label %test
done:
  %result = load ptr addrspace(1), ptr %w
  ret ptr addrspace(1) %result
}

define internal ptr addrspace(1) @job.add.insert(ptr %link, ptr addrspace(1) %t.argument) gc "stillpoint" {
entry:
  %t = alloca ptr addrspace(1)
  store ptr addrspace(1) %t.argument, ptr %t
  %w.address = getelementptr %add.frame, ptr %link, i32 0, i32 1
  %is_nil = icmp eq ptr addrspace(1) %t.argument, null
  br i1 %is_nil, label %leaf, label %branch
leaf:
  ; Two static links up.
  %job = load ptr, ptr %link
  %lengths.address = getelementptr %job.frame, ptr %job, i32 0, i32 3
  %lengths = load ptr addrspace(1), ptr %lengths.address
  %w = load ptr addrspace(1), ptr %w.address
  %size = load i64, ptr addrspace(1) %w
  %tally.address = call ptr addrspace(1) @element(ptr addrspace(1) %lengths, i64 %size)
  %tally = load i64, ptr addrspace(1) %tally.address
  %tally.next = add i64 %tally, 1
  store i64 %tally.next, ptr addrspace(1) %tally.address
  %new = call ptr addrspace(1) @still_alloc(i64 3, i64 8)
  store ptr addrspace(1) %w, ptr addrspace(1) %new
  %new.count = getelementptr %tree, ptr addrspace(1) %new, i32 0, i32 3
  store i64 1, ptr addrspace(1) %new.count
  ret ptr addrspace(1) %new
branch:
  %sought = load ptr addrspace(1), ptr %w.address
  %key = load ptr addrspace(1), ptr addrspace(1) %t.argument
  %order = call i64 @tiger_compare(ptr addrspace(1) %sought, ptr addrspace(1) %key)
  %copy = call ptr addrspace(1) @still_alloc(i64 3, i64 8)
  store ptr addrspace(1) %key, ptr addrspace(1) %copy
  %t.1 = load ptr addrspace(1), ptr %t
  %count.address = getelementptr %tree, ptr addrspace(1) %t.1, i32 0, i32 3
  %count = load i64, ptr addrspace(1) %count.address
  %same = icmp eq i64 %order, 0
  %increase = zext i1 %same to i64
  %count.next = add i64 %count, %increase
  %copy.count = getelementptr %tree, ptr addrspace(1) %copy, i32 0, i32 3
  store i64 %count.next, ptr addrspace(1) %copy.count
  ; The field's address is live over the call that computes its value.
  %copy.left = getelementptr %tree, ptr addrspace(1) %copy, i32 0, i32 1
  %left.address = getelementptr %tree, ptr addrspace(1) %t.1, i32 0, i32 1
  %left = load ptr addrspace(1), ptr addrspace(1) %left.address
  %before = icmp slt i64 %order, 0
  br i1 %before, label %into.left, label %left.done
into.left:
  %left.inserted = call ptr addrspace(1) @job.add.insert(ptr %link, ptr addrspace(1) %left)
  br label %left.done
left.done:
  %left.new = phi ptr addrspace(1) [ %left, %branch ], [ %left.inserted, %into.left ]
  store ptr addrspace(1) %left.new, ptr addrspace(1) %copy.left
  %copy.right = getelementptr %tree, ptr addrspace(1) %copy, i32 0, i32 2
  %t.2 = load ptr addrspace(1), ptr %t
  %right.address = getelementptr %tree, ptr addrspace(1) %t.2, i32 0, i32 2
  %right = load ptr addrspace(1), ptr addrspace(1) %right.address
  %after = icmp sgt i64 %order, 0
  br i1 %after, label %into.right, label %right.done
into.right:
  %right.inserted = call ptr addrspace(1) @job.add.insert(ptr %link, ptr addrspace(1) %right)
  br label %right.done
right.done:
  %right.new = phi ptr addrspace(1) [ %right, %left.done ], [ %right.inserted, %into.right ]
  store ptr addrspace(1) %right.new, ptr addrspace(1) %copy.right
  ret ptr addrspace(1) %copy
}

define internal void @job.add(ptr %link, ptr addrspace(1) %w) gc "stillpoint" {
  %frame = alloca %add.frame
  store ptr %link, ptr %frame
  %w.address = getelementptr %add.frame, ptr %frame, i32 0, i32 1
  store ptr addrspace(1) %w, ptr %w.address
  %bytes = getelementptr i8, ptr addrspace(1) %w, i64 8
  %byte = load i8, ptr addrspace(1) %bytes
  %ord = zext i8 %byte to i64
  %bucket = srem i64 %ord, 16
  %buckets.address = getelementptr %job.frame, ptr %link, i32 0, i32 2
  %buckets = load ptr addrspace(1), ptr %buckets.address
  %slot = call ptr addrspace(1) @element(ptr addrspace(1) %buckets, i64 %bucket)
  %old = load ptr addrspace(1), ptr addrspace(1) %slot
  %new = call ptr addrspace(1) @job.add.insert(ptr %frame, ptr addrspace(1) %old)
  store ptr addrspace(1) %new, ptr addrspace(1) %slot
  ret void
}

define internal i64 @job.weigh(ptr %link, ptr addrspace(1) %t, i64 %depth) gc "stillpoint" {
entry:
  %is_nil = icmp eq ptr addrspace(1) %t, null
  br i1 %is_nil, label %nothing, label %node
nothing:
  ret i64 0
node:
  %count.address = getelementptr %tree, ptr addrspace(1) %t, i32 0, i32 3
  %count = load i64, ptr addrspace(1) %count.address
  %key = load ptr addrspace(1), ptr addrspace(1) %t
  %size = load i64, ptr addrspace(1) %key
  %letters = mul i64 %count, %size
  %own = mul i64 %letters, %depth
  %deeper = add i64 %depth, 1
  %left.address = getelementptr %tree, ptr addrspace(1) %t, i32 0, i32 1
  %left = load ptr addrspace(1), ptr addrspace(1) %left.address
  %left.weight = call i64 @job.weigh(ptr %link, ptr addrspace(1) %left, i64 %deeper)
  %right.address = getelementptr %tree, ptr addrspace(1) %t, i32 0, i32 2
  %right = load ptr addrspace(1), ptr addrspace(1) %right.address
  %right.weight = call i64 @job.weigh(ptr %link, ptr addrspace(1) %right, i64 %deeper)
  %partial = add i64 %own, %left.weight
  %weight = add i64 %partial, %right.weight
  ret i64 %weight
}

define i64 @job(i64 %seed, i64 %size) gc "stillpoint" {
entry:
  ; The frame is scanned before all of its fields have been assigned.
  %frame = alloca %job.frame
  %syllables.address = getelementptr %job.frame, ptr %frame, i32 0, i32 1
  %buckets.address = getelementptr %job.frame, ptr %frame, i32 0, i32 2
  %lengths.address = getelementptr %job.frame, ptr %frame, i32 0, i32 3
  store i64 %seed, ptr %frame
  %syllables = call ptr addrspace(1) @tiger_reference_array(i64 8, ptr addrspace(1) addrspacecast (ptr @empty to ptr addrspace(1)))
  store ptr addrspace(1) %syllables, ptr %syllables.address
  %buckets = call ptr addrspace(1) @tiger_reference_array(i64 16, ptr addrspace(1) null)
  store ptr addrspace(1) %buckets, ptr %buckets.address
  %lengths = call ptr addrspace(1) @tiger_int_array(i64 16, i64 0)
  store ptr addrspace(1) %lengths, ptr %lengths.address
  %ka.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 0)
  store ptr addrspace(1) addrspacecast (ptr @ka to ptr addrspace(1)), ptr addrspace(1) %ka.slot
  %lo.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 1)
  store ptr addrspace(1) addrspacecast (ptr @lo to ptr addrspace(1)), ptr addrspace(1) %lo.slot
  %mi.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 2)
  store ptr addrspace(1) addrspacecast (ptr @mi to ptr addrspace(1)), ptr addrspace(1) %mi.slot
  %ne.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 3)
  store ptr addrspace(1) addrspacecast (ptr @ne to ptr addrspace(1)), ptr addrspace(1) %ne.slot
  %pu.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 4)
  store ptr addrspace(1) addrspacecast (ptr @pu to ptr addrspace(1)), ptr addrspace(1) %pu.slot
  %ra.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 5)
  store ptr addrspace(1) addrspacecast (ptr @ra to ptr addrspace(1)), ptr addrspace(1) %ra.slot
  %si.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 6)
  store ptr addrspace(1) addrspacecast (ptr @si to ptr addrspace(1)), ptr addrspace(1) %si.slot
  %tor.slot = call ptr addrspace(1) @element(ptr addrspace(1) %syllables, i64 7)
  store ptr addrspace(1) addrspacecast (ptr @tor to ptr addrspace(1)), ptr addrspace(1) %tor.slot
  br label %adding
adding:
  %added = phi i64 [ 1, %entry ], [ %added.next, %adding ]
  %w = call ptr addrspace(1) @job.word(ptr %frame)
  call void @job.add(ptr %frame, ptr addrspace(1) %w)
  %added.next = add i64 %added, 1
  %more.words = icmp sle i64 %added.next, %size
  br i1 %more.words, label %adding, label %weighing
weighing:
  %i = phi i64 [ 0, %adding ], [ %i.next, %weighing ]
  %total = phi i64 [ 0, %adding ], [ %total.next, %weighing ]
  %buckets.now = load ptr addrspace(1), ptr %buckets.address
  %bucket.address = call ptr addrspace(1) @element(ptr addrspace(1) %buckets.now, i64 %i)
  %bucket = load ptr addrspace(1), ptr addrspace(1) %bucket.address
  %weight = call i64 @job.weigh(ptr %frame, ptr addrspace(1) %bucket, i64 1)
  %lengths.now = load ptr addrspace(1), ptr %lengths.address
  %tally.address = call ptr addrspace(1) @element(ptr addrspace(1) %lengths.now, i64 %i)
  %tally = load i64, ptr addrspace(1) %tally.address
  %letters = mul i64 %tally, %i
  %partial = add i64 %total, %weight
  %total.next = add i64 %partial, %letters
  %i.next = add i64 %i, 1
  %more.buckets = icmp sle i64 %i.next, 15
  br i1 %more.buckets, label %weighing, label %done
done:
  ret i64 %total.next
}
