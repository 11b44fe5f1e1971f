(* Last in, first out. *)

type 'a t = { mutable _items : 'a list; mutable _size : int }

exception Empty

let create () = { _items = []; _size = 0 }
let copy s = { _items = s._items; _size = s._size }
let clear s = s._items <- []; s._size <- 0
let length s = s._size
let is_empty s = s._size = 0
let push x s = s._items <- x :: s._items; s._size <- s._size + 1

let pop s =
  match s._items with
  | [] -> raise Empty
  | x :: below -> s._items <- below; s._size <- s._size - 1; x

let top s = match s._items with [] -> raise Empty | x :: _ -> x
let drop s = ignore (pop s)
let pop_opt s = if is_empty s then None else Some (pop s)
let top_opt s = if is_empty s then None else Some (top s)
let iter f s = List.iter f s._items
let fold f acc s = List.fold_left f acc s._items
let to_seq s = List.to_seq s._items
let add_seq s items = Seq.iter (fun x -> push x s) items
let of_seq items = let s = create () in add_seq s items; s
