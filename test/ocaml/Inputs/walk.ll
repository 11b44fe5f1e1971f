; Runs on OCaml's stack, which is only 8-byte aligned and whose frame pointers
; must form one chain.
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @apply_closure(ptr %domain, ptr addrspace(1) %closure, ptr addrspace(1) %argument) gc "stillpoint"

; Calls `visit ()` at the end of the list, and then `visit` on each element from
; the last to the first. So each frame holds an element while OCaml collects.
define void @walk(ptr %domain, ptr addrspace(1) %visit, ptr addrspace(1) %list) "frame-pointer"="all" gc "stillpoint" {
  %bits = ptrtoint ptr addrspace(1) %list to i64
  %empty = trunc i64 %bits to i1
  br i1 %empty, label %end, label %element
end:
  call ptr addrspace(1) @apply_closure(ptr %domain, ptr addrspace(1) %visit, ptr addrspace(1) %list)
  ret void
element:
  %head = load ptr addrspace(1), ptr addrspace(1) %list
  %tail.field = getelementptr i8, ptr addrspace(1) %list, i64 8
  %tail = load ptr addrspace(1), ptr addrspace(1) %tail.field
  call void @walk(ptr %domain, ptr addrspace(1) %visit, ptr addrspace(1) %tail)
  call ptr addrspace(1) @apply_closure(ptr %domain, ptr addrspace(1) %visit, ptr addrspace(1) %head)
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"override-stack-alignment", i32 8}
!1 = !{i32 1, !"stillpoint.encoding", !"odd-immediates,starts"}
