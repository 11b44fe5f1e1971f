; A plain managed function for 32-bit Arm.
; Without the plugin: llc crashes, as it does for wasm32 and powerpc64le; i686
; fails with an unsupported relocation.
; RUN: not %llc %s -o /dev/null 2>&1 | FileCheck %s
; CHECK: error: {{.*}}armv7{{.*}}x86{{.}}64{{.*}}{{[Aa][Aa]rch64}}

target triple = "armv7-unknown-linux-gnueabihf"

declare void @may_collect()

define ptr addrspace(1) @keep(ptr addrspace(1) %obj) gc "statepoint-example" {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}
