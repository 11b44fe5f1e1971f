; A naked function is native code, even if its front end marks every function.
; RUN: %stress-test

declare ptr addrspace(1) @still_alloc(i64, i64)

define i32 @peek(ptr addrspace(1) %object) naked noinline gc "stillpoint" {
  call void asm sideeffect "movl (%rdi), %eax\0Aret", ""()
  unreachable
}

define i32 @main() gc "stillpoint" {
  %box = call ptr addrspace(1) @still_alloc(i64 0, i64 8)
  store i32 42, ptr addrspace(1) %box
  %seen = call i32 @peek(ptr addrspace(1) %box)
  %status = sub i32 %seen, 42
  ret i32 %status
}
