(* Optional values. [value] and [fold] take labels in OCaml, and so are absent. *)

type 'a t = 'a option = None | Some of 'a

let none = None
let some x = Some x
let get = function Some x -> x | None -> invalid_arg "option is None"
let bind o f = match o with Some x -> f x | None -> None
let join o = bind o (fun inner -> inner)
let map f o = bind o (fun x -> Some (f x))
let iter f = function Some x -> f x | None -> ()
let is_some = function Some _ -> true | None -> false
let is_none o = not (is_some o)
let to_list = function Some x -> [x] | None -> []
let to_seq = function Some x -> Seq.return x | None -> Seq.empty

let equal eq a b =
  match (a, b) with (Some x, Some y) -> eq x y | _ -> is_some a = is_some b

let compare cmp a b =
  match (a, b) with (Some x, Some y) -> cmp x y | _ -> compare (is_some a) (is_some b)
