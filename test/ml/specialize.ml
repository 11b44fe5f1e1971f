(* RUN: %stillc -S -emit-llvm %s -o %t.ll
   RUN: llvm-extract -S --rfunc='Specialize.(repeat|scale)' %t.ll \
   RUN:   | FileCheck %s --implicit-check-not=still_alloc

   A known closure is no object: what it captures is passed, and its code is inlined.
   CHECK: define {{.*}} i64 @Specialize.repeat(i64 %{{.*}}, i64 %{{.*}}, i64 %{{.*}})
   CHECK-NOT: call
   CHECK: mul i64

   RUN: FileCheck %s --check-prefix=STORED < %t.ll

   Stored closures that capture nothing are static, and are called through a table.
   STORED: @closures = private constant [4 x ptr]
*)
let rec repeat n f x = if n = 0 then x else repeat (n - 1) f (f x)
let rec scale factor = if factor < 0 then scale 0 else repeat 3 (fun x -> x * factor) 1
let steps = [(fun x -> x +. 1.); (fun x -> x *. 2.); (fun x -> x -. 3.); sqrt]

let () =
  print_int (scale (read_int ()));
  print_float (List.fold_left (fun x f -> f x) 0. steps)
