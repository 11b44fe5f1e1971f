(* Control of the collector. Finalisers run only inside this module's functions,
   on the calling domain, so they never race with a sequential program. *)

type _finaliser = { _serial : int; mutable _action : Reference.t -> unit }

external _collect : unit -> unit = "still_collect"
external _collect_minor : unit -> unit = "still_collect_minor"
external _add_finalizer : Reference.t -> int -> _finaliser -> unit = "still_add_finalizer"
external _finalize_on_demand : unit -> unit = "still_finalize_on_demand"
external _gather_due : unit -> unit = "still_run_finalizers"
external _c_function : ('a -> 'b -> unit) -> int = "%c_function"

let _registered = { contents = 0 }
let _due : (_finaliser * Reference.t) list Atomic.t = { contents = [] }
let _running = { contents = false }

(* One at a time, and the last registered first, as in OCaml. *)
let _run_finalisers () =
  let rec drain () =
    match Atomic._pop _due with
    | Some (finaliser, target) -> finaliser._action target; drain ()
    | None -> ()
  in
  if Atomic.get _registered > 0 && Atomic.compare_and_set _running false true then begin
    _gather_due ();
    ignore (Atomic._update _due (List.sort (fun (a, _) (b, _) -> compare b._serial a._serial)));
    Fun._finally (fun () -> Atomic.set _running false) drain ()
  end

let finalise (f : 'a -> unit) (x : 'a) =
  _finalize_on_demand ();
  _run_finalisers ();
  _add_finalizer (Reference.of_value x)
    (_c_function (fun target finaliser -> Atomic._push _due (finaliser, target)))
    { _serial = Atomic.fetch_and_add _registered 1; _action = (fun r -> f (Reference.to_value r)) }

let finalise_last f x = finalise (fun _ -> f ()) x

let minor () = _collect_minor (); _run_finalisers ()
let major () = _collect (); _run_finalisers ()

(* The second collection frees what the finalisers let go. *)
let full_major () = major (); if Atomic.get _registered > 0 then major ()
let compact () = full_major ()
