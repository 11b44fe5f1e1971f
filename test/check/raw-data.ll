; IR with no debug information is reported at its own lines. The module flag does
; what the option does.
; RUN: %stillc --check %s -o %t.exe
; RUN: not %run %t.exe 2>&1 | FileCheck %s
; RUN: sed 's/^;FLAG //' %s > %t.ll
; RUN: %stillc %t.ll -o %t.exe
; RUN: not %run %t.exe 2>&1 | FileCheck %s --check-prefix=FLAG
; FLAG: .ll in 'main': a copy or fill that is marked

declare ptr addrspace(1) @still_alloc(i64, i64)

define i32 @main() gc "stillpoint" {
  %from = call ptr addrspace(1) @still_alloc(i64 0, i64 16)
  %to = call ptr addrspace(1) @still_alloc(i64 1, i64 16)
  %data = getelementptr i8, ptr addrspace(1) %to, i64 8
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %data, ptr addrspace(1) %from, i64 16, i1 false) "stillpoint-raw-data"
; CHECK: raw-data.ll:[[@LINE+2]] in 'main': a copy or fill that is marked "stillpoint-raw-data" touches a reference
; CHECK-NEXT: field: offset 0 of the object at {{.*}} (1 reference and 16 raw bytes), allocated at {{.*}}raw-data.ll:[[@LINE-4]] in 'main'
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 16, i1 false) "stillpoint-raw-data"
  ret i32 0
}

;FLAG !llvm.module.flags = !{!0}
;FLAG !0 = !{i32 1, !"stillpoint.check", i32 1}
