(* RUN: %stillc -S -emit-llvm %s -o %t.ll
   RUN: llvm-extract -S --func=Tail-cons.upto.loop %t.ll | FileCheck %s

   Recursion under a constructor is a loop.
   CHECK: define
   CHECK-NOT: call tailcc
   CHECK: br label %start

   Not if an effect would then come before those of the call.
   RUN: not grep noisy.loop %t.ll
*)
let rec upto a b = if a > b then [] else a :: upto (a + 1) b
let rec noisy n = if n = 0 then [] else (print_int n; n) :: noisy (n - 1)
let () = print_int (List.length (upto 1 9) + List.length (noisy 9))
