(* RUN: %stillc -S -emit-llvm %s -o - | llvm-extract -S --rfunc='Structural.least|order' \
   RUN:   | FileCheck %s --implicit-check-not='call tailcc'

   A polymorphic comparison is an instruction at the types that have one.
   CHECK-DAG: icmp slt i64
   CHECK-DAG: fcmp olt double
*)
let rec least best = function [] -> best | x :: rest -> least (if x < best then x else best) rest
let () = print_int (least 3 [1; 2]); print_float (least 3.0 [1.0])
