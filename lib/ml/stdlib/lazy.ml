(* Values that are computed when first needed. *)

type 'a state = Ready_ of 'a | Pending_ of (unit -> 'a) | Failed_ of exn
type 'a lazy_t = { mutable _state : 'a state }
type 'a t = 'a lazy_t

exception Undefined

let from_fun compute = { _state = Pending_ compute }
let from_val x = { _state = Ready_ x }
let is_val l = match l._state with Ready_ _ -> true | Pending_ _ | Failed_ _ -> false

let force l =
  match l._state with
  | Ready_ x -> x
  | Failed_ e -> raise e
  | Pending_ compute ->
    l._state <- Failed_ Undefined;
    (match compute () with
     | x -> l._state <- Ready_ x; x
     | exception e -> l._state <- Failed_ e; raise e)

let force_val l = force l
let map f l = from_fun (fun () -> f (force l))
let map_val f l = if is_val l then from_val (f (force l)) else map f l
