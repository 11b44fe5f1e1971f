(* RUN: %stillc -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=Lower.unused

   A copy of a definition for each type that it is used at, and none otherwise.
   CHECK-DAG: define {{.*}} i64 @Lower.last{{.*}}(i64 {{.*}}, ptr addrspace(1)
   CHECK-DAG: define {{.*}} double @Lower.last{{.*}}(double {{.*}}, ptr addrspace(1)
*)
let rec last default = function [] -> default | x :: rest -> last x rest
let rec unused n = unused (n + 1)
let () = print_int (last 0 [1; 2]); print_float (last 0.0 [1.0])
