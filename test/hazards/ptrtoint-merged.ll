; The address of an object taken before a call and again after it.
; Without the plugin: correct unoptimized; default<O2> reuses the first address
; and drops the root, also with ni:1.
; RUN: %is-refused
; CHECK: error: {{.*}}address_twice{{.*}}still_identity_hash

declare void @may_collect()
declare void @note(i64) "gc-leaf-function"

define void @address_twice(ptr addrspace(1) %obj) gc "statepoint-example" {
  %before = ptrtoint ptr addrspace(1) %obj to i64
  call void @note(i64 %before)
  call void @may_collect()
  %after = ptrtoint ptr addrspace(1) %obj to i64
  call void @note(i64 %after)
  ret void
}
