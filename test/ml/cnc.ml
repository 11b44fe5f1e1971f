(* The Cnc module gives the same results under each scheduler.
   RUN: %stillc %s -o %t
   RUN: for scheduler in threads pool steal; do \
   RUN:   env STILL_OPTIONS=nursery=64k:verify=1:workers=3:scheduler=$scheduler %run %t \
   RUN:   | FileCheck %s || exit 1; done
*)

let failure f = try f (); "no error" with Cnc.Error message -> message | e -> Printexc.to_string e

(* Steps that start before their inputs exist wait for them. Keys are structural.
   CHECK: paths 184756 in 121 items, first (0, 0)
*)
let () =
  let cells = Cnc.tags () and paths = Cnc.items () in
  Cnc.prescribe cells (fun (row, column) ->
      Cnc.put paths (row, string_of_int column)
        (if row = 0 || column = 0 then 1
         else Cnc.get paths (row - 1, string_of_int column) + Cnc.get paths (row, string_of_int (column - 1))));
  Cnc.run (fun () -> for row = 10 downto 0 do for column = 10 downto 0 do Cnc.putt cells (row, column) done done);
  let all = Cnc.items_to_list paths in
  let ((row, column), _) = List.hd all in
  Printf.printf "paths %d in %d items, first (%d, %s)\n" (Cnc.get paths (10, "10")) (List.length all) row column

(* CHECK-NEXT: steps 30 and 10
*)
let () =
  let count tags =
    let steps = Atomic.make 0 in
    Cnc.prescribe tags (fun _ -> Atomic.incr steps);
    for _ = 1 to 3 do Cnc.run (fun () -> for i = 1 to 10 do Cnc.putt tags [float i] done) done;
    Atomic.get steps
  in
  Printf.printf "steps %d and %d\n" (count (Cnc.tags ())) (count (Cnc.unique_tags ()))

(* CHECK-NEXT: leaves 4096, squares 333833500
*)
let rec leaves depth =
  if depth = 0 then [depth]
  else let a, b = Cnc.both (fun () -> leaves (depth - 1)) (fun () -> leaves (depth - 1)) in a @ b

let () =
  let squares = Array.make 1001 [] in
  Cnc.parallel_for 1 1000 (fun i -> squares.(i) <- [i * i]);
  Printf.printf "leaves %d, squares %d\n" (List.length (leaves 12))
    (Array.fold_left (List.fold_left ( + )) 0 squares)

(* CHECK-NEXT: second put of key (1, "a")
   CHECK-NEXT: {{.*}}wait{{.*}}"absent"
   CHECK-NEXT: Failure("step")
   CHECK-NEXT: Not_found
   CHECK-NEXT: Failure("7")
   CHECK-NEXT: get outside a run of key 5
   CHECK-NEXT: putt outside a run
*)
let () =
  let twice = Cnc.items () and tags = Cnc.tags () in
  Cnc.prescribe tags failwith;
  List.iter (fun f -> print_endline (failure f))
    [ (fun () -> Cnc.run (fun () -> Cnc.put twice (1, "a") 1.0; Cnc.put twice (1, "a") 2.0));
      (fun () -> Cnc.run (fun () -> Cnc.get (Cnc.items ()) "absent"));
      (fun () -> Cnc.run (fun () -> Cnc.putt tags "step"));
      (fun () -> ignore (Cnc.both (fun () -> 1) (fun () -> raise Not_found)));
      (fun () -> Cnc.parallel_for 0 99 (fun i -> if i = 7 then failwith "7"));
      (fun () -> Cnc.get (Cnc.items ()) 5);
      (fun () -> Cnc.putt tags "outside") ]
