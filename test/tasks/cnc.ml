(* RUN: %stillc %s -o %t.exe
   RUN: for scheduler in threads pool steal; do \
   RUN:   env STILL_OPTIONS=scheduler=$scheduler:workers=3:stress=3:verify=1 %run %t.exe \
   RUN:     | FileCheck %s || exit 1; done
   PLATFORMS: all *)

let attempt first =
  try Cnc.run first with e -> print_endline (Printexc.to_string e)

(* CHECK: 252 of 36
*)
let () =
  let cells = Cnc.tags () and paths = Cnc.items () in
  Cnc.prescribe cells (fun (row, column) ->
      Cnc.put paths (row, column)
        (if row = 0 || column = 0 then 1
         else Cnc.get paths (row - 1, column) + Cnc.get paths (row, column - 1)));
  Cnc.run (fun () -> for i = 35 downto 0 do Cnc.putt cells (i / 6, i mod 6) done);
  Printf.printf "%d of %d\n" (Cnc.get paths (5, 5)) (List.length (Cnc.items_to_list paths))

(* CHECK-NEXT: second put{{.*}}twice
   CHECK-NEXT: still waiting{{.*}}never
   CHECK-NEXT: Not_found
*)
let () =
  let items = Cnc.items () in
  attempt (fun () -> Cnc.put items "twice" 1; Cnc.put items ("tw" ^ "ice") 2);
  attempt (fun () -> ignore (Cnc.get items "never"));
  attempt (fun () -> ignore (Cnc.both (fun () -> 1) (fun () -> raise Not_found)))

(* CHECK-NEXT: 55 5050 4
*)
let () =
  let rec fib n =
    if n < 2 then n
    else let a, b = Cnc.both (fun () -> fib (n - 1)) (fun () -> fib (n - 2)) in a + b
  in
  let sum = Atomic.make 0 and runs = Atomic.make 0 and tags = Cnc.unique_tags () in
  Cnc.parallel_for 1 100 (fun i -> ignore (Atomic.fetch_and_add sum i));
  Cnc.prescribe tags (fun tag -> Atomic.incr runs; Cnc.putt tags [ (List.hd tag + 1) mod 4 ]);
  Cnc.run (fun () -> Cnc.putt tags [ 0 ]);
  Printf.printf "%d %d %d\n" (fib 10) (Atomic.get sum) (Atomic.get runs)
