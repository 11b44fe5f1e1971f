; RUN: %opt -passes=stillpoint-inline-recursion -S %s | FileCheck %s

; Inlined once, it has four calls, and each tests for a leaf first.
; CHECK-LABEL: define i64 @size
; CHECK-COUNT-4: call i64 @size
; CHECK-NOT: call
define i64 @size(ptr addrspace(1) %tree) gc "stillpoint" {
  %empty = icmp eq ptr addrspace(1) %tree, null
  br i1 %empty, label %leaf, label %node
leaf:
  ret i64 1
node:
  %left = load ptr addrspace(1), ptr addrspace(1) %tree
  %field = getelementptr i8, ptr addrspace(1) %tree, i64 8
  %right = load ptr addrspace(1), ptr addrspace(1) %field
  %a = call i64 @size(ptr addrspace(1) %left)
  %b = call i64 @size(ptr addrspace(1) %right)
  %sum = add i64 %a, %b
  ret i64 %sum
}

; CHECK-LABEL: define i64 @even
; CHECK: %[[TEST:.*]] = icmp
; CHECK-NEXT: br i1 %[[TEST]]
; CHECK: call i64 @odd(i64 %rest)
define i64 @even(i64 %n) gc "stillpoint" {
  %rest = lshr i64 %n, 1
  %rest.kept = call i64 @opaque(i64 %rest)
  %a = call i64 @odd(i64 %rest)
  %sum = add i64 %a, %rest.kept
  ret i64 %sum
}

; What @even does before its tests must not happen twice.
; CHECK-LABEL: define i64 @odd
; CHECK-NOT: @opaque
; CHECK: call i64 @even
define i64 @odd(i64 %n) gc "stillpoint" {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %base, label %more
base:
  ret i64 7
more:
  %a = call i64 @even(i64 %n)
  %sum = add i64 %a, 1
  ret i64 %sum
}

; A jump stays a jump.
; CHECK-LABEL: define tailcc i64 @count
; CHECK: musttail call tailcc i64 @count
; CHECK-NOT: call
define tailcc i64 @count(i64 %n) gc "stillpoint" {
  %done = icmp eq i64 %n, 0
  br i1 %done, label %base, label %more
base:
  ret i64 0
more:
  %less = sub i64 %n, 1
  %result = musttail call tailcc i64 @count(i64 %less)
  ret i64 %result
}

declare i64 @opaque(i64)
