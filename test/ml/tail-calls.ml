(* Tail calls take no stack, whatever their arity, even when nothing is optimised.
   Each loop would overflow the stack of 1 GiB.
   PLATFORMS: all
   RUN: %stillc -O0 %s -o %t && %run %t | FileCheck %s

   CHECK: 30000066
*)
let rec narrow n (total : int list) = wide (n - 1) 1 2 3 4 5 6 7 8 9 10 11 0.5 total

and wide n a b c d e f g h i j k x total =
  if n <= 0 then a + b + c + d + e + f + g + h + i + j + k + List.hd total + truncate x
  else steps.contents n total

and steps = { contents = (fun n total -> narrow n [List.hd total + 1]) }

let () = print_int (narrow 30_000_001 [0])
