; A call with a gc-transition bundle on AArch64.
; Without the plugin: llc aborts: cannot select gc_transition.end; x86-64
; compiles it.
; RUN: for level in -O0 -O2; do %llc $level %s -o - | FileCheck %s || exit 1; done
; CHECK: bl still_enter_native
; CHECK: bl blocking_read

target triple = "aarch64-unknown-linux-gnu"

declare void @blocking_read()

define ptr addrspace(1) @wait(ptr addrspace(1) %obj) gc "statepoint-example" {
  call void @blocking_read() [ "gc-transition"() ]
  ret ptr addrspace(1) %obj
}
