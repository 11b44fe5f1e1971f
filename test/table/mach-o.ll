; The descriptors of kept functions survive dead stripping, and the others go.
; RUN: for arch in arm64 x86_64; do \
; RUN:   %llc -mtriple=$arch-apple-macos11 -filetype=obj %s -o %t.o && \
; RUN:   echo "@still_thread = thread_local global [16 x i64] zeroinitializer" | \
; RUN:     llc -mtriple=$arch-apple-macos11 -filetype=obj -o %t.state.o && \
; RUN:   ld64.lld -arch $arch -platform_version macos 11 11 -dead_strip \
; RUN:     -undefined dynamic_lookup -e _start %t.o %t.state.o -o %t && \
; RUN:   still-dump %t | FileCheck %s --implicit-check-not=unused || exit 1; done

declare void @collect() gc "stillpoint"

define ptr addrspace(1) @unused(ptr addrspace(1) %p) gc "stillpoint" {
  call void @collect()
  ret ptr addrspace(1) %p
}

; CHECK: function {{_?}}start
; CHECK: site {{.*}}: roots
define ptr addrspace(1) @start(ptr addrspace(1) %p) "stillpoint-managed" gc "stillpoint" {
  call void @collect()
  ret ptr addrspace(1) %p
}
