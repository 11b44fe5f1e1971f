; What a compiler for a dynamically typed language might emit for the program
; below. Its runtime library, Runtime.cpp, is built by g++ with no plugin.
;
; Every value is one word of reference type, and its top 16 bits say what it is:
;
;   0000         nil
;   0001 - FFF9  a double, plus 2^48 so that none looks like a plain address
;   FFFB         a closure: what it captured, and then its code
;   FFFC         a string: its length, and then its bytes
;   FFFD         an array: its storage, and then its length
;   FFFE         a table, which only the runtime looks into
;
;   fn job(seed, size) {
;     var state = seed
;     var random = fn(limit) { state = (state * 75 + 74) % 65537
;                              return state % limit }
;     var orders = []
;     for i in 0..size { push(orders, ["shop" + random(40), random(1000) / 4]) }
;
;     var taxed = map(orders, fn(order) { return [order[0], order[1] * 1.25] })
;     var takings = {}, places = {}
;     for i in 0..size {
;       var order = taxed[i]
;       takings[order[0]] = (takings[order[0]] or 0) + order[1]
;       places[order] = i                          // Keyed by identity.
;     }
;
;     sort(taxed, fn(order) { return order[1] })
;     var total = 0
;     for i in 0..size { total = total + places[taxed[i]] * (i % 7)
;                                      + takings[taxed[i][0]] }
;     return total
;   }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"stillpoint.encoding", !"nan-box=FFFB-FFFE"}

declare ptr addrspace(1) @still_alloc(i64, i64)

; A cooperative function may hold references in its variables, and allocate.
declare ptr addrspace(1) @runtime_join(ptr addrspace(1), ptr addrspace(1)) "stillpoint-cooperative"
declare void @runtime_push(ptr addrspace(1), ptr addrspace(1)) "stillpoint-cooperative"
declare ptr addrspace(1) @runtime_map(ptr addrspace(1), ptr addrspace(1)) "stillpoint-cooperative"
declare void @runtime_sort(ptr addrspace(1), ptr addrspace(1)) "stillpoint-cooperative"
declare ptr addrspace(1) @runtime_new_table() "stillpoint-cooperative"
declare void @runtime_set(ptr addrspace(1), ptr addrspace(1), ptr addrspace(1)) "stillpoint-cooperative"
; A leaf cannot collect, and costs what an ordinary call does.
declare ptr addrspace(1) @runtime_get(ptr addrspace(1), ptr addrspace(1)) "gc-leaf-function"
declare void @runtime_type_error() noreturn

@shop = private constant { i64, [4 x i8] } { i64 4, [4 x i8] c"shop" }

; Boxing and unboxing. A reference never passes through an integer on its way to
; being an address: its tag goes on with getelementptr and off with ptrmask.

define internal ptr addrspace(1) @box(ptr addrspace(1) %object, i64 %tag) alwaysinline gc "stillpoint" {
  %offset = shl i64 %tag, 48
  %value = getelementptr i8, ptr addrspace(1) %object, i64 %offset
  ret ptr addrspace(1) %value
}

define internal i64 @tag_of(ptr addrspace(1) %value) alwaysinline gc "stillpoint" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = lshr i64 %bits, 48
  ret i64 %tag
}

define internal void @require(i1 %condition) alwaysinline gc "stillpoint" {
entry:
  br i1 %condition, label %good, label %bad
good:
  ret void
bad:
  call void @runtime_type_error()
  unreachable
}

define internal ptr addrspace(1) @unbox(ptr addrspace(1) %value, i64 %wanted) alwaysinline gc "stillpoint" {
  %tag = call i64 @tag_of(ptr addrspace(1) %value)
  %right = icmp eq i64 %tag, %wanted
  call void @require(i1 %right)
  %object = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %value, i64 u0xFFFFFFFFFFFF)
  ret ptr addrspace(1) %object
}

define internal ptr addrspace(1) @number(double %real) alwaysinline gc "stillpoint" {
  %bits = bitcast double %real to i64
  %shifted = add i64 %bits, u0x1000000000000
  %value = inttoptr i64 %shifted to ptr addrspace(1)
  ret ptr addrspace(1) %value
}

define internal i1 @is_number(ptr addrspace(1) %value) alwaysinline gc "stillpoint" {
  %tag = call i64 @tag_of(ptr addrspace(1) %value)
  %original = sub i64 %tag, 1
  %result = icmp ule i64 %original, u0xFFF8
  ret i1 %result
}

define internal double @real(ptr addrspace(1) %value) alwaysinline gc "stillpoint" {
  %right = call i1 @is_number(ptr addrspace(1) %value)
  call void @require(i1 %right)
  %shifted = ptrtoint ptr addrspace(1) %value to i64
  %bits = sub i64 %shifted, u0x1000000000000
  %real = bitcast i64 %bits to double
  ret double %real
}

; The language's operations: the common case inline, the rest in the runtime.

define internal ptr addrspace(1) @add(ptr addrspace(1) %left, ptr addrspace(1) %right) alwaysinline gc "stillpoint" {
entry:
  %numeric = call i1 @is_number(ptr addrspace(1) %left)
  br i1 %numeric, label %numbers, label %strings
numbers:
  %a = call double @real(ptr addrspace(1) %left)
  %b = call double @real(ptr addrspace(1) %right)
  %sum = fadd double %a, %b
  %boxed = call ptr addrspace(1) @number(double %sum)
  ret ptr addrspace(1) %boxed
strings:
  %joined = call ptr addrspace(1) @runtime_join(ptr addrspace(1) %left, ptr addrspace(1) %right)
  ret ptr addrspace(1) %joined
}

define internal ptr addrspace(1) @scale(ptr addrspace(1) %value, double %factor) alwaysinline gc "stillpoint" {
  %real = call double @real(ptr addrspace(1) %value)
  %product = fmul double %real, %factor
  %boxed = call ptr addrspace(1) @number(double %product)
  ret ptr addrspace(1) %boxed
}

define internal ptr addrspace(1) @index(ptr addrspace(1) %value, i64 %position) alwaysinline gc "stillpoint" {
  %array = call ptr addrspace(1) @unbox(ptr addrspace(1) %value, i64 u0xFFFD)
  %length.address = getelementptr i64, ptr addrspace(1) %array, i64 1
  %length = load i64, ptr addrspace(1) %length.address
  %inside = icmp ult i64 %position, %length
  call void @require(i1 %inside)
  %storage = load ptr addrspace(1), ptr addrspace(1) %array
  %slot = getelementptr ptr addrspace(1), ptr addrspace(1) %storage, i64 %position
  %element = load ptr addrspace(1), ptr addrspace(1) %slot
  ret ptr addrspace(1) %element
}

define internal ptr addrspace(1) @array(ptr addrspace(1) %storage, i64 %length) alwaysinline gc "stillpoint" {
  %array = call ptr addrspace(1) @still_alloc(i64 1, i64 8)
  store ptr addrspace(1) %storage, ptr addrspace(1) %array
  %length.address = getelementptr i64, ptr addrspace(1) %array, i64 1
  store i64 %length, ptr addrspace(1) %length.address
  %value = call ptr addrspace(1) @box(ptr addrspace(1) %array, i64 u0xFFFD)
  ret ptr addrspace(1) %value
}

define internal ptr addrspace(1) @pair(ptr addrspace(1) %first, ptr addrspace(1) %second) alwaysinline gc "stillpoint" {
  %storage = call ptr addrspace(1) @still_alloc(i64 2, i64 0)
  store ptr addrspace(1) %first, ptr addrspace(1) %storage
  %second.slot = getelementptr ptr addrspace(1), ptr addrspace(1) %storage, i64 1
  store ptr addrspace(1) %second, ptr addrspace(1) %second.slot
  %value = call ptr addrspace(1) @array(ptr addrspace(1) %storage, i64 2)
  ret ptr addrspace(1) %value
}

define internal ptr addrspace(1) @closure(ptr %code, ptr addrspace(1) %captured) alwaysinline gc "stillpoint" {
  %closure = call ptr addrspace(1) @still_alloc(i64 1, i64 8)
  store ptr addrspace(1) %captured, ptr addrspace(1) %closure
  %code.address = getelementptr i64, ptr addrspace(1) %closure, i64 1
  store ptr %code, ptr addrspace(1) %code.address
  %value = call ptr addrspace(1) @box(ptr addrspace(1) %closure, i64 u0xFFFB)
  ret ptr addrspace(1) %value
}

define internal ptr addrspace(1) @apply(ptr addrspace(1) %function, ptr addrspace(1) %argument) alwaysinline gc "stillpoint" {
  %closure = call ptr addrspace(1) @unbox(ptr addrspace(1) %function, i64 u0xFFFB)
  %captured = load ptr addrspace(1), ptr addrspace(1) %closure
  %code.address = getelementptr i64, ptr addrspace(1) %closure, i64 1
  %code = load ptr, ptr addrspace(1) %code.address
  %result = call ptr addrspace(1) %code(ptr addrspace(1) %captured, ptr addrspace(1) %argument)
  ret ptr addrspace(1) %result
}

; The program.

define internal ptr addrspace(1) @job.random(ptr addrspace(1) %captured, ptr addrspace(1) %limit) gc "stillpoint" {
  %state = load ptr addrspace(1), ptr addrspace(1) %captured
  %scaled = call ptr addrspace(1) @scale(ptr addrspace(1) %state, double 75.0)
  %increment = call ptr addrspace(1) @number(double 74.0)
  %sum = call ptr addrspace(1) @add(ptr addrspace(1) %scaled, ptr addrspace(1) %increment)
  %sum.real = call double @real(ptr addrspace(1) %sum)
  %sum.whole = fptoui double %sum.real to i32
  %next.whole = urem i32 %sum.whole, 65537
  %next.real = uitofp i32 %next.whole to double
  %next = call ptr addrspace(1) @number(double %next.real)
  store ptr addrspace(1) %next, ptr addrspace(1) %captured
  %limit.real = call double @real(ptr addrspace(1) %limit)
  %limit.whole = fptoui double %limit.real to i32
  %result.whole = urem i32 %next.whole, %limit.whole
  %result.real = uitofp i32 %result.whole to double
  %result = call ptr addrspace(1) @number(double %result.real)
  ret ptr addrspace(1) %result
}

define internal ptr addrspace(1) @job.with_tax(ptr addrspace(1) %captured, ptr addrspace(1) %order) gc "stillpoint" {
  %name = call ptr addrspace(1) @index(ptr addrspace(1) %order, i64 0)
  %price = call ptr addrspace(1) @index(ptr addrspace(1) %order, i64 1)
  %taxed = call ptr addrspace(1) @scale(ptr addrspace(1) %price, double 1.25)
  %result = call ptr addrspace(1) @pair(ptr addrspace(1) %name, ptr addrspace(1) %taxed)
  ret ptr addrspace(1) %result
}

define internal ptr addrspace(1) @job.price(ptr addrspace(1) %captured, ptr addrspace(1) %order) gc "stillpoint" {
  %price = call ptr addrspace(1) @index(ptr addrspace(1) %order, i64 1)
  ret ptr addrspace(1) %price
}

define i64 @job(i64 %seed, i64 %size) gc "stillpoint" {
entry:
  %zero = call ptr addrspace(1) @number(double 0.0)
  %forty = call ptr addrspace(1) @number(double 40.0)
  %thousand = call ptr addrspace(1) @number(double 1000.0)
  %prefix = call ptr addrspace(1) @box(ptr addrspace(1) addrspacecast (ptr @shop to ptr addrspace(1)), i64 u0xFFFC)
  %seed.real = sitofp i64 %seed to double
  %seed.value = call ptr addrspace(1) @number(double %seed.real)
  %state = call ptr addrspace(1) @still_alloc(i64 1, i64 0)
  store ptr addrspace(1) %seed.value, ptr addrspace(1) %state
  %random = call ptr addrspace(1) @closure(ptr @job.random, ptr addrspace(1) %state)
  %no.storage = call ptr addrspace(1) @still_alloc(i64 0, i64 0)
  %orders = call ptr addrspace(1) @array(ptr addrspace(1) %no.storage, i64 0)
  br label %ordering
ordering:
  %made = phi i64 [ 0, %entry ], [ %made.next, %ordering ]
  %shop.number = call ptr addrspace(1) @apply(ptr addrspace(1) %random, ptr addrspace(1) %forty)
  %shop = call ptr addrspace(1) @add(ptr addrspace(1) %prefix, ptr addrspace(1) %shop.number)
  %quarters = call ptr addrspace(1) @apply(ptr addrspace(1) %random, ptr addrspace(1) %thousand)
  %price = call ptr addrspace(1) @scale(ptr addrspace(1) %quarters, double 0.25)
  %order = call ptr addrspace(1) @pair(ptr addrspace(1) %shop, ptr addrspace(1) %price)
  call void @runtime_push(ptr addrspace(1) %orders, ptr addrspace(1) %order)
  %made.next = add i64 %made, 1
  %more.orders = icmp slt i64 %made.next, %size
  br i1 %more.orders, label %ordering, label %taxing
taxing:
  %with_tax = call ptr addrspace(1) @closure(ptr @job.with_tax, ptr addrspace(1) null)
  %taxed = call ptr addrspace(1) @runtime_map(ptr addrspace(1) %orders, ptr addrspace(1) %with_tax)
  %takings = call ptr addrspace(1) @runtime_new_table()
  %places = call ptr addrspace(1) @runtime_new_table()
  br label %counting
counting:
  %counted = phi i64 [ 0, %taxing ], [ %counted.next, %counting ]
  %sale = call ptr addrspace(1) @index(ptr addrspace(1) %taxed, i64 %counted)
  %seller = call ptr addrspace(1) @index(ptr addrspace(1) %sale, i64 0)
  %amount = call ptr addrspace(1) @index(ptr addrspace(1) %sale, i64 1)
  %found = call ptr addrspace(1) @runtime_get(ptr addrspace(1) %takings, ptr addrspace(1) %seller)
  %is_nil = icmp eq ptr addrspace(1) %found, null
  %so_far = select i1 %is_nil, ptr addrspace(1) %zero, ptr addrspace(1) %found
  %taken = call ptr addrspace(1) @add(ptr addrspace(1) %so_far, ptr addrspace(1) %amount)
  call void @runtime_set(ptr addrspace(1) %takings, ptr addrspace(1) %seller, ptr addrspace(1) %taken)
  %counted.real = sitofp i64 %counted to double
  %counted.value = call ptr addrspace(1) @number(double %counted.real)
  call void @runtime_set(ptr addrspace(1) %places, ptr addrspace(1) %sale, ptr addrspace(1) %counted.value)
  %counted.next = add i64 %counted, 1
  %more.sales = icmp slt i64 %counted.next, %size
  br i1 %more.sales, label %counting, label %sorting
sorting:
  %by_price = call ptr addrspace(1) @closure(ptr @job.price, ptr addrspace(1) null)
  call void @runtime_sort(ptr addrspace(1) %taxed, ptr addrspace(1) %by_price)
  br label %summing
summing:
  %rank = phi i64 [ 0, %sorting ], [ %rank.next, %summing ]
  %total = phi ptr addrspace(1) [ %zero, %sorting ], [ %total.next, %summing ]
  %ranked = call ptr addrspace(1) @index(ptr addrspace(1) %taxed, i64 %rank)
  %place = call ptr addrspace(1) @runtime_get(ptr addrspace(1) %places, ptr addrspace(1) %ranked)
  %weight = urem i64 %rank, 7
  %weight.real = uitofp i64 %weight to double
  %weighted = call ptr addrspace(1) @scale(ptr addrspace(1) %place, double %weight.real)
  %partial = call ptr addrspace(1) @add(ptr addrspace(1) %total, ptr addrspace(1) %weighted)
  %owner = call ptr addrspace(1) @index(ptr addrspace(1) %ranked, i64 0)
  %owner.takings = call ptr addrspace(1) @runtime_get(ptr addrspace(1) %takings, ptr addrspace(1) %owner)
  %total.next = call ptr addrspace(1) @add(ptr addrspace(1) %partial, ptr addrspace(1) %owner.takings)
  %rank.next = add i64 %rank, 1
  %more.ranks = icmp slt i64 %rank.next, %size
  br i1 %more.ranks, label %summing, label %done
done:
  %total.real = call double @real(ptr addrspace(1) %total.next)
  %result = fptosi double %total.real to i64
  ret i64 %result
}
