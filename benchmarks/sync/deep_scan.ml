(* deep_scan DEPTH ROUNDS minor|major: collects again and again under DEPTH frames,
   each with one root, and prints the time of one collection for each frame. *)

let depth = int_of_string Sys.argv.(1)
let rounds = int_of_string Sys.argv.(2)

let collect_often () =
  let kept = ref [] in
  Gc.major ();
  let start = Sys.time () in
  for i = 1 to rounds do
    kept := [ i ];
    if Sys.argv.(3) = "minor" then Gc.minor () else Gc.major ()
  done;
  Printf.printf "%.3f ns\n" ((Sys.time () -. start) *. 1e9 /. float (rounds * depth));
  List.length !kept

let rec descend n cell =
  if n = 0 then collect_often ()
  else begin
    let below = descend (n - 1) cell in
    cell := (!cell * 3) lxor below;
    !cell
  end

let () = ignore (Sys.opaque_identity (descend depth (ref 0)))
