(* Has LLVM's frames hold blocks while OCaml moves them, on two domains at once. *)

type walk = (Obj.t -> unit) * int ref list -> unit

external link_walk : unit -> walk = "link_walk"

let walk = link_walk ()
let compacting = Sys.argv.(1) = "compact"
let awaited = Domain.DLS.new_key (fun () -> [])
let moved = Atomic.make 0
let address block = (Obj.magic block : int) lor 0

(* Deep enough for OCaml to move the stack itself, too. *)
let rec collect depth =
  if depth > 0 then 1 + collect (depth - 1)
  else ((if compacting then Gc.compact () else Gc.minor ()); 0)

(* A static closure, so that only the blocks depend on the table. *)
let visit held =
  if Obj.is_int held then ignore (collect 20_000)
  else
    match Domain.DLS.get awaited with
    | (block, before) :: rest when Obj.repr block == held ->
      if address block <> before then Atomic.incr moved;
      Domain.DLS.set awaited rest
    | _ -> print_endline "stale root"; exit 1

(* Compaction moves the few survivors of pools that were once full. *)
let blocks () =
  let crowd = List.init (if compacting then 40_000 else 10) ref in
  if compacting then Gc.minor ();
  List.filter (fun r -> not compacting || !r mod 4_000 = 0) crowd

let rounds () =
  for _ = 1 to 10 do
    let list = blocks () in
    Domain.DLS.set awaited (List.rev_map (fun block -> (block, address block)) list);
    walk (visit, list);
    assert (Domain.DLS.get awaited = [])
  done

let () =
  let other = Domain.spawn rounds in
  rounds ();
  Domain.join other;
  Printf.printf "%d of 200 roots moved, and none went stale\n" (Atomic.get moved)
