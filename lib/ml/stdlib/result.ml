(* Success or failure. The functions that take labels in OCaml are absent. *)

type ('a, 'e) t = ('a, 'e) result = Ok of 'a | Error of 'e

let ok x = Ok x
let error e = Error e
let get_ok = function Ok x -> x | Error _ -> invalid_arg "result is Error _"
let get_error = function Error e -> e | Ok _ -> invalid_arg "result is Ok _"
let bind r f = match r with Ok x -> f x | Error e -> Error e
let join r = bind r (fun inner -> inner)
let map f r = bind r (fun x -> Ok (f x))
let map_error f = function Ok x -> Ok x | Error e -> Error (f e)
let iter f = function Ok x -> f x | Error _ -> ()
let iter_error f = function Ok _ -> () | Error e -> f e
let is_ok = function Ok _ -> true | Error _ -> false
let is_error r = not (is_ok r)
let to_option = function Ok x -> Some x | Error _ -> None
let to_list r = Option.to_list (to_option r)
let to_seq r = Option.to_seq (to_option r)
