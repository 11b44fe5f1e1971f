(* Characters. *)

type t = char

external code : char -> int = "%identity"
external unsafe_chr : int -> char = "%identity"
external hash : char -> int = "%hash"

let chr n = if n land 255 = n then unsafe_chr n else invalid_arg "Char.chr"
let lowercase_ascii = function 'A' .. 'Z' as c -> unsafe_chr (code c + 32) | c -> c
let uppercase_ascii = function 'a' .. 'z' as c -> unsafe_chr (code c - 32) | c -> c
let compare a b = code a - code b
let equal (a : char) b = a = b

external _set : bytes -> int -> char -> unit = "%unsafe_set"

(* As written between two of [quote]. *)
let _escaped quote c =
  let alone c = let b = _create 1 in _set b 0 c; _freeze b in
  match c with
  | '\n' -> "\\n"
  | '\t' -> "\\t"
  | '\r' -> "\\r"
  | '\b' -> "\\b"
  | ' ' .. '~' -> if c = quote || c = '\\' then "\\" ^ alone c else alone c
  | _ -> (if code c < 10 then "\\00" else if code c < 100 then "\\0" else "\\") ^ string_of_int (code c)

let escaped c = _escaped '\'' c
