; What the table says, in each object format.
; RUN: for target in x86_64-linux-gnu aarch64-linux-gnu x86_64-w64-windows-gnu \
; RUN:     arm64-apple-macos x86_64-apple-macos; do \
; RUN:   %llc -mtriple=$target -verify-machineinstrs -filetype=obj %s -o %t.o && \
; RUN:   still-dump %t.o | FileCheck %s && \
; RUN:   llvm-objdump -h %t.o | not grep stackmaps || exit 1; done
; RUN: %llc -mtriple=x86_64-linux-gnu -stillpoint-roots=stackmap-spill -filetype=obj %s -o %t.o
; RUN: still-dump --json --function=in_register %t.o | FileCheck %s --check-prefix=SPILL

declare void @collect() gc "stillpoint"
declare void @fill(ptr) gc "stillpoint"
declare i32 @still_personality()

; CHECK-LABEL: function {{_?}}in_register
; CHECK: saves [[SAVED:rbx|rsi|x19]] at cfa-
; CHECK: site {{.*}}: roots [[SAVED]]{{$}}
; SPILL: "roots": [
; SPILL-NEXT: "[sp+0]"
define ptr addrspace(1) @in_register(ptr addrspace(1) %p) "stillpoint-managed" gc "stillpoint" {
  call void @collect()
  ret ptr addrspace(1) %p
}

; CHECK-LABEL: function {{_?}}derived
; CHECK: roots [[BASE:[a-z0-9]+]]; derived {{[a-z0-9]+}} from [[BASE]]
define i8 @derived(ptr addrspace(1) %p, i64 %i) "stillpoint-managed" gc "stillpoint" {
  %at = getelementptr i8, ptr addrspace(1) %p, i64 %i
  call void @collect()
  %byte = load i8, ptr addrspace(1) %at
  ret i8 %byte
}

; CHECK-LABEL: function {{_?}}objects
; CHECK: frame: cfa = fp+
; CHECK-DAG: object [{{.*}}]: references x5, stride 16
; CHECK-DAG: object [{{.*}}]: chain x1
define void @objects(i64 %n) "stillpoint-managed" gc "stillpoint" {
  %fixed = alloca [5 x { i64, ptr addrspace(1) }]
  %sized = alloca ptr addrspace(1), i64 %n
  call void @fill(ptr %fixed)
  call void @fill(ptr %sized)
  ret void
}

; CHECK-LABEL: function {{_?}}handles
; CHECK: site {{.*}}: roots [sp+{{[0-9]+}}]; handler +0x
define ptr addrspace(1) @handles(ptr addrspace(1) %p) "stillpoint-managed" gc "stillpoint" personality ptr @still_personality {
  invoke void @collect() to label %done unwind label %pad
done:
  ret ptr addrspace(1) null
pad:
  %unused = landingpad token cleanup
  ret ptr addrspace(1) %p
}
