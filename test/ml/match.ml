(* RUN: %stillc -S -emit-llvm %s -o - | llvm-extract -S --func=Match.eval | FileCheck %s

   A decision tree reads each tag once: that of the term, and that of the operand.
   CHECK: call i64 @still_tag
   CHECK-NEXT: switch
   CHECK: call i64 @still_tag
   CHECK-NOT: call i64 @still_tag
*)
type term = Num of float | Neg of term | Add of term * term | Mul of term * term

let rec eval = function
  | Neg (Neg t) -> eval t
  | Neg (Num x) -> -.x
  | Neg t -> 0.0 -. eval t
  | Num x -> x
  | Add (a, b) -> eval a +. eval b
  | Mul (a, b) -> eval a *. eval b

let () = print_float (eval (Num 1.0))
