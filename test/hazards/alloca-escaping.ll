; A stack slot holding a reference, passed by address as an out parameter.
; Without the plugin: compiles; neither call records the slot, also after
; default<O2>; verify<safepoint-ir> accepts it.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()
declare void @fill_slot(ptr)

define ptr addrspace(1) @out_param() gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) null, ptr %slot
  call void @fill_slot(ptr %slot)
  call void @may_collect()
  %obj = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %obj
}

declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @out_param() noinline
  call void @use(ptr addrspace(1) %obj)
  ret i32 0
}
