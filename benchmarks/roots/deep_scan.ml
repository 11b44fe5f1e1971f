(* deep_scan DEPTH ROUNDS KIND: makes ROUNDS collections of KIND (minor or major)
   under DEPTH frames, each of which holds one reference. *)
let depth = int_of_string Sys.argv.(1)
let rounds = int_of_string Sys.argv.(2)
let collect = if Sys.argv.(3) = "minor" then Gc.minor else Gc.full_major
let young = ref (ref 0)

let rec descend n (held : int ref) =
  if n = 0 then begin
    for round = 1 to rounds do
      young := ref round;
      collect ()
    done;
    0
  end
  else
    let below = descend (n - 1) held in
    held := !held lxor below;
    below + 1

let () = print_int (descend depth !young)
