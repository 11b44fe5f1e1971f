; A scalable vector of references live across a call.
; Without the plugin: opt aborts: the relocated value has a fixed-width type.
; RUN: not %llc %s -o /dev/null 2>&1 | FileCheck %s
; CHECK: error: {{.*}}hold{{.*}}scalable

target triple = "aarch64-unknown-linux-gnu"

declare void @may_collect()

define <vscale x 2 x ptr addrspace(1)> @hold(<vscale x 2 x ptr addrspace(1)> %v) "target-features"="+sve" gc "statepoint-example" {
  call void @may_collect()
  ret <vscale x 2 x ptr addrspace(1)> %v
}
