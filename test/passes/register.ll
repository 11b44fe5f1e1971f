; RUN: %pass=stillpoint-register | FileCheck %s

@table = global [4 x { i64, ptr addrspace(1) }] zeroinitializer
@own = thread_local global ptr addrspace(1) null
@numbers = global [4 x i64] zeroinitializer
@fixed = constant ptr addrspace(1) null

; CHECK: @still.globals = {{.*}}[2 x {{.*}}(i8, ptr @table, i64 8), ptr null, ptr @still.layout, i64 4 }, {{.*}} { ptr null, ptr @still.locate,
; CHECK: @llvm.global_ctors = {{.*}} i32 1, ptr @still.register,
; CHECK: @llvm.global_dtors = {{.*}} i32 1, ptr @still.unregister,
