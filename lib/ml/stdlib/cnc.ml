(* Concurrent collections, fork-join and parallel loops, on the task library.

   Values have no one representation, so each goes to the runtime in a [ref]. *)

exception Error of string

(* C's truth values are 32 bits wide. *)
let _is_true answer = answer land 0xffff_ffff <> 0

external _c_function : ('a -> 'b) -> int = "%c_function"
external _box : 'a ref -> Reference.t = "%to_reference"
external _unbox : Reference.t -> 'a ref = "%of_reference"

(* Runs *)

external _run : int -> (unit -> unit) ref -> bytes -> Reference.t = "ml_cnc_run"
external _still_raise : Reference.t -> unit = "still_raise"
external _still_in_step : unit -> int = "still_in_step" [@@noalloc]
external _set_scheduler : string -> int -> bool = "ml_cnc_set_scheduler"

let _in_step () = _is_true (_still_in_step ())
let _as_step f x = try f x with e -> _still_raise (_box (ref e))
let _start (first : (unit -> unit) ref) = _as_step !first ()

let run first =
  let message = Bytes.create 256 in
  let raised = _run (_c_function _start) (ref first) message in
  if not (Reference.is_null raised) then raise !(_unbox raised);
  let length = Bytes.index message '\000' in
  if length > 0 then raise (Error (Bytes.sub_string message 0 length))

let set_scheduler name workers =
  if workers < 0 || not (_set_scheduler name (min workers 1024)) then invalid_arg "Cnc.set_scheduler"

(* Items *)

type _collection
type ('k, 'v) items = { _items : _collection }

external _new_items : int -> int -> _collection = "still_items"
external _describe_keys : _collection -> int -> unit = "still_describe_keys"
external _try_put : _collection -> int -> 'k ref -> 'v ref -> int = "still_try_put"
external _get : _collection -> int -> 'k ref -> 'v ref = "still_get"
external _try_get : _collection -> int -> 'k ref -> int -> Reference.t = "still_try_get"
external _each_item : _collection -> int -> 'a ref -> unit = "still_each_item"
external _write_text : string -> int -> int -> unit = "ml_cnc_write_text" [@@noalloc]
external _hash : 'a -> int = "%hash"
external _parts : 'a -> string list = "%describe"

let _show key =
  match _parts key with [one] -> one | parts -> "(" ^ String.concat ", " parts ^ ")"

(* The witness only gives the callbacks their type. *)
let _items_like (_witness : 'k option) : ('k, 'v) items =
  let items = _new_items 0 (_c_function (fun (a : 'k ref) (b : 'k ref) -> compare !a !b = 0)) in
  _describe_keys items (_c_function (fun (key : 'k ref) text size -> _write_text (_show !key) text size));
  { _items = items }

let items () = _items_like None

let _put_first (items : ('k, 'v) items) (key : 'k) (value : 'v) =
  _is_true (_try_put items._items (_hash key) (ref key) (ref value))

let put items key value =
  if not (_put_first items key value) then raise (Error ("second put of key " ^ _show key))

let get (items : ('k, 'v) items) (key : 'k) : 'v =
  if _in_step () then !(_get items._items (_hash key) (ref key))
  else
    let found = _try_get items._items (_hash key) (ref key) 0 in
    if Reference.is_null found then
      raise (Error ("get outside a run of key " ^ _show key ^ ", which has not been put"));
    !(_unbox found)

let items_to_list (items : ('k, 'v) items) : ('k * 'v) list =
  let all = ref [] in
  let add (all : ('k * 'v) list ref) (_ : int) (key : 'k ref) (value : 'v ref) =
    all := (!key, !value) :: !all
  in
  _each_item items._items (_c_function add) all;
  List.sort (fun (a, _) (b, _) -> compare a b) !all

(* Tags *)

type 'a tags = { _tags : _collection; _seen : ('a, unit) items option }

external _new_tags : unit -> _collection = "still_tags"
external _prescribe : _collection -> int -> ('a -> unit) ref -> unit = "still_prescribe"
external _putt : _collection -> 'a ref -> unit = "still_putt"

let tags () = { _tags = _new_tags (); _seen = None }
let unique_tags () = { _tags = _new_tags (); _seen = Some (items ()) }

let prescribe (tags : 'a tags) (step : 'a -> unit) =
  _prescribe tags._tags
    (_c_function (fun (step : ('a -> unit) ref) (tag : 'a ref) -> _as_step !step !tag))
    (ref step)

let putt (tags : 'a tags) (tag : 'a) =
  if not (_in_step ()) then raise (Error "putt outside a run");
  let is_new = match tags._seen with None -> true | Some seen -> _put_first seen tag () in
  if is_new then _putt tags._tags (ref tag)

(* Fork-join and loops *)

type 'a _outcome = Pending | Returned of 'a | Raised of exn
type 'a _forked = { _body : unit -> 'a; mutable _outcome : 'a _outcome }

external _fork : int -> 'a _forked -> unit = "still_fork" [@@noalloc]
external _reclaim_fork : unit -> int = "still_reclaim_fork" [@@noalloc]
external _await_fork : unit -> unit = "still_await_fork"
external _parallel_for : int -> int -> int -> int -> 'a ref -> unit = "still_parallel_for"

let _attempt body = try Returned (body ()) with e -> Raised e
let _result = function Returned x -> x | Raised e -> raise e | Pending -> assert false

let _join forked =
  if _is_true (_reclaim_fork ()) then forked._body ()
  else (_await_fork (); _result forked._outcome)

let _both_in_step f (g : unit -> 'b) =
  let forked = { _body = g; _outcome = Pending } in
  _fork (_c_function (fun (forked : 'b _forked) -> forked._outcome <- _attempt forked._body)) forked;
  match f () with
  | a -> let b = _join forked in (a, b)
  | exception e -> (try ignore (_join forked) with _ -> ()); raise e

let _both_in_new_run f g =
  let outcome = ref Pending in
  run (fun () -> outcome := Returned (_both_in_step f g));
  _result !outcome

let both f g = if _in_step () then _both_in_step f g else _both_in_new_run f g

let _for_in_step first last (body : int -> unit) =
  let raised = Atomic.make None in
  let part low high =
    match Atomic.get raised with
    | Some _ -> ()
    | None -> (try for i = low to high - 1 do body i done with e -> Atomic.set raised (Some e))
  in
  _parallel_for first last 0
    (_c_function (fun (part : (int -> int -> unit) ref) low high -> !part low high))
    (ref part);
  match Atomic.get raised with Some e -> raise e | None -> ()

let parallel_for first last body =
  if last = max_int then invalid_arg "Cnc.parallel_for"
  else if _in_step () then _for_in_step first (last + 1) body
  else run (fun () -> _for_in_step first (last + 1) body)
