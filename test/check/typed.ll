; A module that promises to keep no address in an integer may test tags and untag
; immediates, and is reported where an address gets out.
; RUN: %stillc --check %s -o %t.exe
; RUN: not %run %t.exe 2>&1 | FileCheck %s

declare ptr addrspace(1) @still_alloc(i64, i64)

@result = global i64 0

define void @untag_if_immediate(ptr addrspace(1) %value) gc "stillpoint" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 1
  store i64 %tag, ptr @result
  %number = ashr i64 %bits, 1
  %is.immediate = trunc i64 %bits to i1
  br i1 %is.immediate, label %immediate, label %done
immediate:
  store i64 %number, ptr @result
  br label %done
done:
  ret void
}

define i64 @hash(ptr addrspace(1) %value) gc "stillpoint" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %hash = lshr i64 %bits, 3
; CHECK: typed.ll:[[@LINE+1]] in 'hash': an object's address is used as a number
  ret i64 %hash
}

define i32 @main() gc "stillpoint" {
  %object = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  call void @untag_if_immediate(ptr addrspace(1) %object)
  call void @untag_if_immediate(ptr addrspace(1) inttoptr (i64 7 to ptr addrspace(1)))
  call i64 @hash(ptr addrspace(1) %object)
  ret i32 0
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"stillpoint.encoding", !"odd-immediates"}
!1 = !{i32 8, !"stillpoint.typed", i32 1}
