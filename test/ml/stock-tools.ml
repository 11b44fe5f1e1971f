(* The IR needs nothing but the plugin, and stock opt and llc compile it.
   RUN: %stillc -S -emit-llvm %s -o %t.ll
   RUN: FileCheck %s --check-prefix=IR --implicit-check-not=statepoint < %t.ll
   RUN: %opt -O2 %t.ll | %llc -filetype=obj -relocation-model=pic -o %t.o
   RUN: %stillc %t.o -o %t
   RUN: %stress %t | FileCheck %s

   IR-DAG: gc "stillpoint"
   IR-DAG: personality ptr @still_personality
   IR-DAG: !"stillpoint.encoding", !"odd-immediates,starts"
   CHECK: 1 4 9 missing
*)
let () =
  let squares = List.init 3 (fun i -> (i, string_of_int ((i + 1) * (i + 1)))) in
  for i = 0 to 3 do
    print_string (try List.assoc i squares ^ " " with Not_found -> "missing\n")
  done
