; A reference taken out of a struct result at once, then used on one branch.
; Without the plugin: correct unoptimized; default<O2> sinks the extractvalue
; below the call and the root is lost, with or without ni:1.
; RUN: %runs-right
; RUN: %needs-its-roots

declare void @may_collect()
declare { ptr addrspace(1), i64 } @make_slice()
declare void @use(ptr addrspace(1))

define void @maybe_use(i1 %wanted) gc "statepoint-example" {
entry:
  %slice = call { ptr addrspace(1), i64 } @make_slice()
  %obj = extractvalue { ptr addrspace(1), i64 } %slice, 0
  call void @may_collect()
  br i1 %wanted, label %yes, label %no
yes:
  call void @use(ptr addrspace(1) %obj)
  br label %no
no:
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @maybe_use(i1 true) noinline
  ret i32 0
}
