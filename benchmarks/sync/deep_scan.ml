(* deep_scan DEPTH ROUNDS minor|major one|three: collects again and again under DEPTH
   frames, which return to one call or to three in turn and each hold a root, and
   prints the time of one collection for each frame. *)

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

(* The roots are constants, so that neither collector has anything to trace. No call
   is inlined, so that both walk the same number of frames. *)
let[@inline never] rec descend n name other =
  if n = 0 then collect_often ()
  else
    let below = descend (n - 1) other name in
    Char.code name.[below land 3]

let[@inline never] rec wander n name other =
  if n = 0 then collect_often ()
  else
    match n mod 3 with
    | 0 -> let below = wander (n - 1) other name in Char.code name.[below land 3]
    | 1 -> let below = wander (n - 1) name other in Char.code other.[below land 3] + n
    | _ -> let below = wander (n - 1) other name in Char.code other.[below land 1] * 3

let () =
  let recurse = if Sys.argv.(4) = "one" then descend else wander in
  if recurse depth (Sys.opaque_identity "left") "right" = 0 then exit 1
