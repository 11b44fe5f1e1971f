type resource = { id : int; mutable payload : string }

let cache = Weak.create 8
let kept = ref []
let released = ref []
let revived = ref None

let fill () =
  for id = 0 to 7 do
    let r = { id; payload = String.make id '*' } in
    Weak.set cache id (Some r);
    if id mod 3 = 0 then kept := r :: !kept
  done

let show () =
  for i = 0 to Weak.length cache - 1 do
    print_string (match Weak.get cache i with Some r -> string_of_int r.id ^ r.payload ^ " " | None -> "- ")
  done;
  print_newline ()

let watch () =
  for id = 1 to 4 do
    let r = { id; payload = string_of_int id } in
    Gc.finalise (fun r -> released := r.payload :: !released; if r.id = 2 then revived := Some r) r;
    kept := r :: !kept
  done

let () =
  fill ();
  Gc.full_major ();
  show ();
  print_endline (string_of_bool (match Weak.get cache 6 with Some r -> r == List.hd !kept | None -> false));
  Weak.blit cache 0 cache 1 4;
  Weak.set cache 0 None;
  Gc.minor ();
  show ();
  print_endline (string_of_int (List.length !kept));
  kept := [];
  Gc.full_major ();
  show ();
  watch ();
  Gc.full_major ();
  Printf.printf "%d released while %d are kept\n" (List.length !released) (List.length !kept);
  kept := [];
  Gc.full_major ();
  print_endline (String.concat " " (List.rev !released));
  Gc.full_major ();
  (match !revived with Some r -> Printf.printf "%s revived, %d released\n" r.payload (List.length !released) | None -> ());
  try ignore (Weak.check cache 8) with Invalid_argument why -> print_endline why
