; A frame that spills scalable vectors has no fixed size, yet its roots are found.
; PLATFORMS: aarch64
; RUN: %stress-test

declare ptr addrspace(1) @still_alloc(i64, i64)
declare void @still_collect()

define i64 @sum(<vscale x 2 x i64> %lanes, i64 %depth) #0 gc "stillpoint" {
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store volatile i64 %depth, ptr addrspace(1) %box
  %is.last = icmp eq i64 %depth, 0
  br i1 %is.last, label %collect, label %descend
collect:
  call void @still_collect()
  br label %add
descend:
  %less = sub i64 %depth, 1
  %doubled = add <vscale x 2 x i64> %lanes, %lanes
  %below = call i64 @sum(<vscale x 2 x i64> %doubled, i64 %less)
  br label %add
add:
  %rest = phi i64 [ 0, %collect ], [ %below, %descend ]
  %lane = extractelement <vscale x 2 x i64> %lanes, i64 1
  %kept = load volatile i64, ptr addrspace(1) %box
  %own = add i64 %lane, %kept
  %total = add i64 %own, %rest
  ret i64 %total
}

define i32 @main() #0 gc "stillpoint" {
  %total = call i64 @sum(<vscale x 2 x i64> splat (i64 100), i64 3)
  %is.wrong = icmp ne i64 %total, 1506
  %status = zext i1 %is.wrong to i32
  ret i32 %status
}

attributes #0 = { noinline "target-features"="+sve" }
