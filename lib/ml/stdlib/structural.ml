(* The parts of equality, comparison and hashing that are the same for all
   types. The compiler calls them; see Structural.cpp. *)

external size : string -> int = "%length"
external length : 'a array -> int = "%length"
external get : 'a array -> int -> 'a = "%unsafe_get"
external get32 : string -> int -> int = "%get32"
external same_word : string -> string -> int -> bool = "%same_word"
external compare_word : string -> string -> int -> int = "%compare_word"
external compare_long_strings : string -> string -> int = "ml_compare_strings" [@@noalloc]
external float_high : float -> int = "%float_high"
external float_low : float -> int = "%float_low"
external mix : int -> int -> int = "%hash_mix"

(* Tells apart the exceptions that one [let exception] makes. *)
external fetch_and_add : int ref -> int -> int = "%atomic_add"

let stamps = ref 0
let new_stamp () = fetch_and_add stamps 1

let order_floats (a : float) b =
  if a < b then -1 else if a > b then 1 else if a = b then 0 else 2

let compare_floats (a : float) b =
  if a < b then -1 else if a > b then 1 else compare (a = a) (b = b)

(* Strings are padded with zeros to whole words, and have at least one. *)
let equal_strings a b =
  let n = size b in
  size a = n && same_word a b 0
  && (n <= 8 || (same_word a b 8 && (n <= 16 || compare_long_strings a b = 0)))

let compare_strings a b =
  let n = if size a < size b then size a else size b in
  if not (same_word a b 0) then compare_word a b 0
  else if n > 8 && not (same_word a b 8) then compare_word a b 8
  else if n > 16 then compare_long_strings a b
  else compare (size a) (size b)

let equal_arrays equal a b =
  let rec from i = i >= length a || (equal (get a i) (get b i) && from (i + 1)) in
  length a = length b && from 0

let compare_arrays order a b =
  let rec from i =
    if i >= length a then 0
    else match order (get a i) (get b i) with 0 -> from (i + 1) | c -> c
  in
  if length a = length b then from 0 else compare (length a) (length b)

(* MurmurHash3 of the first 10 leaves among the first 100 nodes, which gives the
   values that OCaml's Hashtbl.hash does. *)
type state = { sum : int; leaves : int; nodes : int }

let start = { sum = 0; leaves = 10; nodes = 100 }
let full s = s.leaves <= 0 || s.nodes <= 0
let leaf s sum = { sum; leaves = s.leaves - 1; nodes = s.nodes - 1 }

let visit_header s depth header =
  if depth <> 0 || full s then s
  else { s with sum = mix s.sum header; nodes = s.nodes - 1 }

let visit_int s depth n =
  if depth <> 0 || full s then s
  else leaf s (mix s.sum ((n asr 31) lxor (n asr 62) lxor (2 * n + 1)))

let visit_float s depth (x : float) =
  if depth <> 0 || full s then s
  else if x <> x then leaf s (mix (mix s.sum 1) 0x7ff00000)
  else leaf s (mix (mix s.sum (float_low x)) (float_high (x +. 0.0)))

let visit_string s depth text =
  let rec from i sum =
    if i < size text then from (i + 4) (mix sum (get32 text i)) else sum
  in
  if depth <> 0 || full s then s else leaf s (from 0 s.sum lxor size text)

let visit_elements visit s depth a =
  let rec from i s =
    if i < length a && i < start.nodes && not (full s) then
      from (i + 1) (visit s depth (get a i))
    else s
  in
  from 0 s

let visit_array visit s depth a =
  if depth = 0 then visit_header s 0 (length a lsl 10)
  else visit_elements visit s (depth - 1) a

let visit_floats s depth a =
  if length a = 0 then visit_header s depth 0
  else visit_elements visit_float s depth a

let finish s =
  let scramble h by = (h * by) land 0xffffffff in
  let h = scramble (s.sum lxor (s.sum lsr 16)) 0x85ebca6b in
  let h = scramble (h lxor (h lsr 13)) 0xc2b2ae35 in
  (h lxor (h lsr 16)) land 0x3fffffff

(* The first depths are written out, so that LLVM can fold away the rest for
   shallow types. *)
let hash visit x =
  let rec deeper depth s =
    let next = visit s depth x in
    if next.nodes = s.nodes || full next then next else deeper (depth + 1) next
  in
  let s = visit (visit start 0 x) 1 x in
  let next = visit s 2 x in
  finish (if next.nodes = s.nodes then s else deeper 3 next)
