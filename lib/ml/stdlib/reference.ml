(* A value as the collector sees it, for Weak and Gc. *)

type t

external of_value : 'a -> t = "%to_reference"
external to_value : t -> 'a = "%of_reference"
external null : unit -> t = "%zero"

let is_null r = r == null ()
