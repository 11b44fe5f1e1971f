(* Domains, each on a thread of its own. *)

type id = int

(* The domain writes [_outcome] before it sets [_finished] to 1. *)
type 'a t = { _id : id; _finished : int Atomic.t; mutable _outcome : ('a, exn) result }

external _c_function : ('a -> 'b) -> int = "%c_function"
external _start_thread : int -> id -> bool = "ml_start_domain"
external _set_self : id -> unit = "ml_set_domain_id" [@@noalloc]
external recommended_domain_count : unit -> int = "ml_core_count" [@@noalloc]

let self () : id = Mutex._self ()
let get_id d = d._id
let is_main_domain () = self () = 0
let cpu_relax () = Mutex._relax ()

(* Lists of values by domain id, which any domain may change. *)

let _of_domain id entries = List.filter_map (fun (d, x) -> if d = id then Some x else None) entries
let _remove table id = _of_domain id (Atomic._update table (List.filter (fun (d, _) -> d <> id)))

let _next_id = { contents = 1 }
let _bodies : (id * (unit -> unit)) list Atomic.t = { contents = [] }
let _exit_actions : (id * (unit -> unit)) list Atomic.t = { contents = [] }

let at_exit action =
  if is_main_domain () then at_exit action else Atomic._push _exit_actions (self (), action)

let _run_all table = List.iter (fun action -> action ()) (_remove table (self ()))

let spawn f =
  let d = { _id = Atomic.fetch_and_add _next_id 1; _finished = Atomic.make 0; _outcome = Error Exit } in
  let body () =
    d._outcome <- (try Ok (Fun._finally (fun () -> _run_all _exit_actions) f ()) with e -> Error e);
    Atomic.set d._finished 1;
    Mutex._wake d._finished true
  in
  Atomic._push _bodies (d._id, body);
  if not (_start_thread (_c_function (fun id -> _set_self id; _run_all _bodies)) d._id) then begin
    ignore (_remove _bodies d._id);
    failwith "failed to allocate domain"
  end;
  d

let join d =
  while Atomic.get d._finished = 0 do Mutex._wait d._finished 0 done;
  match d._outcome with Ok result -> result | Error e -> raise e

module DLS = struct
  type 'a key = { _initial_value : unit -> 'a; _cells : (id * 'a ref) list Atomic.t }

  let new_key initial = { _initial_value = initial; _cells = Atomic.make [] }

  let _attach key x =
    Atomic._push key._cells (self (), ref x);
    if not (is_main_domain ()) then at_exit (fun () -> ignore (_remove key._cells (self ())))

  let _cell key = List.assoc_opt (self ()) (Atomic.get key._cells)
  let set key x = match _cell key with Some cell -> cell := x | None -> _attach key x

  let get key =
    match _cell key with
    | Some cell -> !cell
    | None -> let x = key._initial_value () in set key x; x
end
