; An llvm.gcroot slot (gc "ocaml") inlined beside an integer slot.
; Without the plugin: after default<O2>, stack coloring merges the two and the
; frametable lists no roots; correct with -no-stack-coloring.
; RUN: %runs-right
; RUN: %needs-its-roots

declare ptr addrspace(1) @box(i64)
declare void @fill(ptr)
declare void @inspect(ptr)

define internal void @rooted() alwaysinline gc "ocaml" {
  %root = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %root, ptr null)
  %obj = call ptr addrspace(1) @box(i64 42)
  store ptr addrspace(1) %obj, ptr %root
  call void @inspect(ptr %root)
  ret void
}

define internal void @plain() alwaysinline gc "ocaml" {
  %number = alloca i64
  store i64 4096, ptr %number
  call void @fill(ptr %number)
  ret void
}

define void @outer() gc "ocaml" {
  call void @rooted()
  call void @plain()
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @outer() noinline
  ret i32 0
}
