; These look like what refusals.test has, but are accepted.
; RUN: %pass=stillpoint-check | FileCheck %s
; CHECK-COUNT-4: define

declare void @collect()

define ptr addrspace(1) @tagged_integer(ptr addrspace(1) %v) gc "stillpoint" {
  %word = ptrtoint ptr addrspace(1) %v to i64
  call void @collect()
  %odd = trunc i64 %word to i1
  %n = ashr i64 %word, 1
  %sum = add i64 %word, 2
  %w = inttoptr i64 %sum to ptr addrspace(1)
  ret ptr addrspace(1) %w
}

define i64 @difference(ptr addrspace(1) %begin, ptr addrspace(1) %end) gc "stillpoint" {
  %a = ptrtoint ptr addrspace(1) %begin to i64
  %b = ptrtoint ptr addrspace(1) %end to i64
  %length = sub i64 %b, %a
  ret i64 %length
}

define i8 @cast_afterwards(ptr addrspace(1) %p) gc "stillpoint" {
  call void @collect()
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  %byte = load i8, ptr %raw
  ret i8 %byte
}

; Its caller pins the argument, and nothing comes between the call and return.
define ptr addrspace(1) @unmanaged_forwarder(ptr addrspace(1) %p) {
  %q = call ptr addrspace(1) @tagged_integer(ptr addrspace(1) %p)
  ret ptr addrspace(1) %q
}
