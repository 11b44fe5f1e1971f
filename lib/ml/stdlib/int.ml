(* 63-bit integers. *)

type t = int

let zero = 0
let one = 1
let minus_one = -1
let max_int = max_int
let min_int = min_int
let neg n = -n
let add a b = a + b
let sub a b = a - b
let mul a b = a * b
let div a b = a / b
let rem a b = a mod b
let succ n = succ n
let pred n = pred n
let abs n = abs n
let logand a b = a land b
let logor a b = a lor b
let logxor a b = a lxor b
let lognot n = lnot n
let shift_left n bits = n lsl bits
let shift_right n bits = n asr bits
let shift_right_logical n bits = n lsr bits
let equal (a : int) b = a = b
let compare (a : int) b = compare a b
let min (a : int) b = min a b
let max (a : int) b = max a b
let to_float n = float_of_int n
let of_float x = int_of_float x
let to_string n = string_of_int n
external hash : int -> int = "%hash"
