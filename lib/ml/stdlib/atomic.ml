(* Sequentially consistent references. *)

type 'a t = 'a ref

let make x = ref x
let make_contended x = ref x
external get : 'a t -> 'a = "%atomic_get"
external set : 'a t -> 'a -> unit = "%atomic_set"
external exchange : 'a t -> 'a -> 'a = "%atomic_exchange"
external compare_and_set : 'a t -> 'a -> 'a -> bool = "%atomic_cas"
external fetch_and_add : int t -> int -> int = "%atomic_add"
let incr a = ignore (fetch_and_add a 1)
let decr a = ignore (fetch_and_add a (-1))

(* For the library's own shared state. [change] may run more than once. *)
let rec _update a change =
  let old = get a in
  if compare_and_set a old (change old) then old else _update a change

let _push stack x = ignore (_update stack (fun items -> x :: items))

let _pop stack =
  match _update stack (function [] -> [] | _ :: rest -> rest) with
  | [] -> None
  | x :: _ -> Some x
