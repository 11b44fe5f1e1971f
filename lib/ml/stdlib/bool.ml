(* Booleans. *)

type t = bool

external not : bool -> bool = "%not"
external ( && ) : bool -> bool -> bool = "%sequand"
external ( || ) : bool -> bool -> bool = "%sequor"
external hash : bool -> int = "%hash"
external to_int : bool -> int = "%identity"
let to_float b = float_of_int (to_int b)
let to_string b = string_of_bool b
let equal (a : bool) b = a = b
let compare (a : bool) b = compare a b
