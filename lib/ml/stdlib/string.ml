(* Immutable strings. Bytes reuses these functions, so every one that builds a
   string returns a fresh one. *)

type t = string

external length : string -> int = "%length"
external get : string -> int -> char = "%get"
external unsafe_get : string -> int -> char = "%unsafe_get"
external hash : string -> int = "%hash"
external _set : bytes -> int -> char -> unit = "%unsafe_set"
external _thaw : string -> bytes = "%identity"

let _max_length = 0x1ff_ffff_ffff_fff7
let _checked_create n = if n < 0 || n > _max_length then invalid_arg "Bytes.create" else _create n

let init n f =
  let b = _checked_create n in
  for i = 0 to n - 1 do _set b i (f i) done;
  _freeze b

let make n c = init n (fun _ -> c)
let empty = ""
let cat a b = a ^ b

let _slice s start count =
  let b = _create count in
  _blit s start b 0 count;
  _freeze b

let sub s start count =
  _check_range "String.sub / Bytes.sub" (length s) start count;
  _slice s start count

let to_bytes s = _thaw (_slice s 0 (length s))
let of_bytes b = _freeze (to_bytes (_freeze b))

let _checked_blit name source from target at count =
  _check_range name (length source) from count;
  _check_range name (length (_freeze target)) at count;
  _blit source from target at count

let blit source from target at count =
  _checked_blit "String.blit / Bytes.blit_string" source from target at count

let[@inline never] concat separator = function
  | [] -> ""
  | first :: rest ->
    let gap = length separator in
    let b = _create (List.fold_left (fun n s -> n + gap + length s) (length first) rest) in
    let put at s = _blit s 0 b at (length s); at + length s in
    ignore (List.fold_left (fun at s -> put (if gap = 0 then at else put at separator) s) (put 0 first) rest);
    _freeze b

(* Iterators *)

let iteri f s = for i = 0 to length s - 1 do f i (unsafe_get s i) done
let iter f s = iteri (fun _ c -> f c) s
let mapi f s = init (length s) (fun i -> f i (unsafe_get s i))
let map f s = mapi (fun _ c -> f c) s
let fold_left f init s = _fold_up (length s) (fun acc i -> f acc (unsafe_get s i)) init
let fold_right f s init = _fold_down (length s) (fun i acc -> f (unsafe_get s i) acc) init

(* Searching *)

(* The nearest index at which [p] holds, or else the length or -1. *)
let rec _forward p s i = if i < length s && not (p (unsafe_get s i)) then _forward p s (i + 1) else i
let rec _backward p s i = if i >= 0 && not (p (unsafe_get s i)) then _backward p s (i - 1) else i

let exists p s = _forward p s 0 < length s
let for_all p s = not (exists (fun c -> not (p c)) s)

let _index name s start c =
  if start < 0 || start > length s then invalid_arg name;
  let i = _forward (fun d -> d = c) s start in
  if i < length s then Some i else None

let _rindex name s start c =
  if start < -1 || start >= length s then invalid_arg name;
  let i = _backward (fun d -> d = c) s start in
  if i >= 0 then Some i else None

let _found = function Some i -> i | None -> raise Not_found

let index_from_opt s start c = _index "String.index_from_opt / Bytes.index_from_opt" s start c
let rindex_from_opt s start c = _rindex "String.rindex_from_opt / Bytes.rindex_from_opt" s start c
let index_from s start c = _found (_index "String.index_from / Bytes.index_from" s start c)
let rindex_from s start c = _found (_rindex "String.rindex_from / Bytes.rindex_from" s start c)
let index_opt s c = index_from_opt s 0 c
let rindex_opt s c = rindex_from_opt s (length s - 1) c
let index s c = _found (index_opt s c)
let rindex s c = _found (rindex_opt s c)
let contains_from s start c = _index "String.contains_from / Bytes.contains_from" s start c <> None
let contains s c = contains_from s 0 c

let rcontains_from s start c =
  _rindex "String.rcontains_from / Bytes.rcontains_from" s (if start < 0 then -2 else start) c <> None

(* Transforming *)

let split_on_char separator s =
  let rec before stop parts =
    let i = _backward (fun c -> c = separator) s (stop - 1) in
    let parts = _slice s (i + 1) (stop - i - 1) :: parts in
    if i < 0 then parts else before i parts
  in
  before (length s) []

let trim s =
  let solid = function ' ' | '\012' | '\n' | '\r' | '\t' -> false | _ -> true in
  let start = _forward solid s 0 in
  _slice s start (max 0 (_backward solid s (length s - 1) + 1 - start))

let escaped s =
  let special c = c < ' ' || c > '~' || c = '"' || c = '\\' in
  let rec pieces stop after =
    let i = _backward special s (stop - 1) in
    let after = _slice s (i + 1) (stop - i - 1) :: after in
    if i < 0 then after else pieces i (Char._escaped '"' (unsafe_get s i) :: after)
  in
  concat "" (pieces (length s) [])

let uppercase_ascii s = map Char.uppercase_ascii s
let lowercase_ascii s = map Char.lowercase_ascii s
let capitalize_ascii s = mapi (fun i c -> if i = 0 then Char.uppercase_ascii c else c) s
let uncapitalize_ascii s = mapi (fun i c -> if i = 0 then Char.lowercase_ascii c else c) s

(* Binary data, sequences and comparison *)

let _signed bits n = (n lsl (63 - bits)) asr (63 - bits)
let get_uint8 s i = int_of_char (get s i)
let get_uint16_le s i = get_uint8 s i lor (get_uint8 s (i + 1) lsl 8)
let get_uint16_be s i = (get_uint8 s i lsl 8) lor get_uint8 s (i + 1)
let get_int8 s i = _signed 8 (get_uint8 s i)
let get_int16_le s i = _signed 16 (get_uint16_le s i)
let get_int16_be s i = _signed 16 (get_uint16_be s i)
let get_uint16_ne = get_uint16_le
let get_int16_ne = get_int16_le

let to_seq s = Seq.init (length s) (fun i -> unsafe_get s i)
let to_seqi s = Seq.init (length s) (fun i -> (i, unsafe_get s i))

let of_seq chars =
  let add (b, used) c =
    let b = if used < length (_freeze b) then b else Channel.resized b used (2 * used) in
    _set b used c;
    (b, used + 1)
  in
  let (b, used) = Seq.fold_left add (_create 31, 0) chars in
  _slice (_freeze b) 0 used

let equal (a : string) b = a = b
let compare (a : string) b = compare a b
