; Inline assembly in a managed function.
; Without the plugin: opt aborts: "Cannot take the address of an inline asm!".
; RUN: %runs-right
; RUN: %opt -passes=stillpoint -S %s | FileCheck %s
; CHECK: call void asm sideeffect "pause"

define ptr addrspace(1) @spin(ptr addrspace(1) %obj) gc "statepoint-example" {
  call void asm sideeffect "pause", ""()
  ret ptr addrspace(1) %obj
}

declare ptr addrspace(1) @box(i64)
declare void @use(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %obj = call ptr addrspace(1) @box(i64 42)
  %kept = call ptr addrspace(1) @spin(ptr addrspace(1) %obj) noinline
  call void @use(ptr addrspace(1) %kept)
  ret i32 0
}
