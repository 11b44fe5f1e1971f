(* RUN: %stillc -S -emit-llvm %s -o - | llvm-extract -S --rfunc='Layout\.[a-z]' \
   RUN:   | FileCheck %s --implicit-check-not=still_alloc

   Small immutable values travel in registers, and a local ref is a variable.
   CHECK: define {{.*}} { double, double } @Layout.halve(double %{{.*}}, double %{{.*}})
   CHECK: define {{.*}} i64 @Layout.find(
   CHECK: define {{.*}} double @Layout.sum(
   CHECK: alloca double
   CHECK: load double, {{.*}} !tbaa
*)
type point = { x : float; y : float }

let rec halve p = if p.x < 1.0 then p else halve { x = p.x /. 2.0; y = p.y /. 2.0 }
let rec find n = function [] -> None | x :: rest -> if x > n then Some x else find n rest

let rec sum a =
  let total = ref 0.0 in
  for i = 0 to Array.length a - 1 do total := !total +. a.(i) done;
  !total

let () =
  let p = halve { x = 9.0; y = 1.0 } in
  let n = match find 1 [2] with Some n -> n | None -> 0 in
  print_float (sum (Array.make n p.y))
