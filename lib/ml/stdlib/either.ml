(* One of two things. The functions that take labels in OCaml are absent. *)

type ('a, 'b) t = Left of 'a | Right of 'b

let left x = Left x
let right y = Right y
let is_left = function Left _ -> true | Right _ -> false
let is_right e = not (is_left e)
let find_left = function Left x -> Some x | Right _ -> None
let find_right = function Left _ -> None | Right y -> Some y
let map_left f = function Left x -> Left (f x) | Right y -> Right y
let map_right f = function Left x -> Left x | Right y -> Right (f y)
