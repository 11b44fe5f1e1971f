(* Combinators. [protect] takes a label in OCaml, and so is absent. *)

let id x = x
let const x _ = x
let compose f g x = f (g x)
let flip f x y = f y x
let negate p x = not (p x)

let _finally clean_up f x =
  match f x with
  | result -> clean_up (); result
  | exception e -> clean_up (); raise e
