; A reference cast to address space 0 and read after a call.
; Without the plugin: compiles; no root is recorded and the old address is read;
; verify<safepoint-ir> accepts it.
; RUN: %is-refused
; CHECK: error: {{.*}}peek{{.*}}address taken by {{.*}} is used after the call of 'may_collect'

declare void @may_collect()

define i64 @peek(ptr addrspace(1) %obj) gc "statepoint-example" {
  %raw = addrspacecast ptr addrspace(1) %obj to ptr
  call void @may_collect()
  %v = load i64, ptr %raw
  ret i64 %v
}
