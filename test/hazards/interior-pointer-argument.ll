; The address of a field passed to a callee that can collect.
; Without the plugin: compiles; the callee records the field address as its own
; base.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()

define void @bump(ptr addrspace(1) %field) noinline gc "statepoint-example" {
  call void @may_collect()
  store i64 1, ptr addrspace(1) %field
  ret void
}

define void @caller(ptr addrspace(1) %obj) gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %obj, i64 24
  call void @bump(ptr addrspace(1) %field)
  ret void
}

declare ptr addrspace(1) @box(i64)
declare void @expect_box(ptr addrspace(1), i64)

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %slot = alloca ptr addrspace(1)
  store volatile ptr addrspace(1) %obj, ptr %slot
  call void @caller(ptr addrspace(1) %obj) noinline
  %moved = load volatile ptr addrspace(1), ptr %slot
  call void @expect_box(ptr addrspace(1) %moved, i64 42)
  %field = getelementptr i8, ptr addrspace(1) %moved, i64 24
  call void @expect_box(ptr addrspace(1) %field, i64 1)
  ret i32 0
}
