; A function that holds a reference across a call but lacks the gc attribute.
; Without the plugin: compiles; @helper is skipped and gets no record.
; RUN: %is-refused
; CHECK: error: {{.*}}helper{{.*}}gc "stillpoint"

declare void @may_collect()

define ptr addrspace(1) @helper(ptr addrspace(1) %obj) noinline {
  call void @may_collect()
  ret ptr addrspace(1) %obj
}

define ptr addrspace(1) @entry(ptr addrspace(1) %obj) gc "statepoint-example" {
  %r = call ptr addrspace(1) @helper(ptr addrspace(1) %obj)
  ret ptr addrspace(1) %r
}
