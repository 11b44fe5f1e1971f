(* Mutable strings, mostly by way of String. *)

type t = bytes

external length : bytes -> int = "%length"
external get : bytes -> int -> char = "%get"
external set : bytes -> int -> char -> unit = "%set"
external unsafe_get : bytes -> int -> char = "%unsafe_get"
external unsafe_set : bytes -> int -> char -> unit = "%unsafe_set"
external unsafe_blit : bytes -> int -> bytes -> int -> int -> unit = "%blit"
external unsafe_to_string : bytes -> string = "%identity"
external unsafe_of_string : string -> bytes = "%identity"
external _thaw : string -> bytes = "%identity"

let empty = _thaw ""
let create n = String._checked_create n
let make n c = _thaw (String.make n c)
let init n f = _thaw (String.init n f)
let of_string s = String.to_bytes s
let to_string b = String.of_bytes b
let copy b = of_string (_freeze b)
let sub_string b start count = String.sub (_freeze b) start count
let sub b start count = _thaw (sub_string b start count)
let cat a b = _thaw (_freeze a ^ _freeze b)
let concat separator parts = _thaw (String.concat (_freeze separator) (List.map _freeze parts))
let split_on_char separator b = List.map _thaw (String.split_on_char separator (_freeze b))
let blit_string source from target at count = String.blit source from target at count

let blit source from target at count =
  String._checked_blit "Bytes.blit" (_freeze source) from target at count

let fill b start count c =
  _check_range "String.fill / Bytes.fill" (length b) start count;
  for i = start to start + count - 1 do unsafe_set b i c done

let unsafe_fill b start count c = fill b start count c
let unsafe_blit_string source from target at count = _blit source from target at count

let extend b left right =
  let extended = create (length b + left + right) in
  let from = max 0 (-left) and at = max 0 left in
  let count = min (length b - from) (length extended - at) in
  if count > 0 then unsafe_blit b from extended at count;
  extended

let fold_left f init b = String.fold_left f init (_freeze b)
let fold_right f b init = String.fold_right f (_freeze b) init
let iter f b = String.iter f (_freeze b)
let iteri f b = String.iteri f (_freeze b)
let for_all f b = String.for_all f (_freeze b)
let exists f b = String.exists f (_freeze b)
let map f b = _thaw (String.map f (_freeze b))
let mapi f b = _thaw (String.mapi f (_freeze b))
let trim b = _thaw (String.trim (_freeze b))
let escaped b = _thaw (String.escaped (_freeze b))
let uppercase_ascii b = _thaw (String.uppercase_ascii (_freeze b))
let lowercase_ascii b = _thaw (String.lowercase_ascii (_freeze b))
let capitalize_ascii b = _thaw (String.capitalize_ascii (_freeze b))
let uncapitalize_ascii b = _thaw (String.uncapitalize_ascii (_freeze b))
let index b c = String.index (_freeze b) c
let index_opt b c = String.index_opt (_freeze b) c
let rindex b c = String.rindex (_freeze b) c
let rindex_opt b c = String.rindex_opt (_freeze b) c
let contains b c = String.contains (_freeze b) c
let index_from b i c = String.index_from (_freeze b) i c
let index_from_opt b i c = String.index_from_opt (_freeze b) i c
let rindex_from b i c = String.rindex_from (_freeze b) i c
let rindex_from_opt b i c = String.rindex_from_opt (_freeze b) i c
let contains_from b i c = String.contains_from (_freeze b) i c
let rcontains_from b i c = String.rcontains_from (_freeze b) i c
let get_uint8 b i = String.get_uint8 (_freeze b) i
let get_int8 b i = String.get_int8 (_freeze b) i
let get_uint16_le b i = String.get_uint16_le (_freeze b) i
let get_uint16_be b i = String.get_uint16_be (_freeze b) i
let get_int16_le b i = String.get_int16_le (_freeze b) i
let get_int16_be b i = String.get_int16_be (_freeze b) i
let get_uint16_ne = get_uint16_le
let get_int16_ne = get_int16_le

let set_uint8 b i n = set b i (_unsafe_chr (n land 255))

let _set_pair b i first second =
  _check_range "index out of bounds" (length b) i 2;
  set_uint8 b i first;
  set_uint8 b (i + 1) second

let set_uint16_le b i n = _set_pair b i n (n lsr 8)
let set_uint16_be b i n = _set_pair b i (n lsr 8) n
let set_int8 = set_uint8
let set_int16_le = set_uint16_le
let set_int16_be = set_uint16_be
let set_uint16_ne = set_uint16_le
let set_int16_ne = set_uint16_le

let to_seq b = String.to_seq (_freeze b)
let to_seqi b = String.to_seqi (_freeze b)
let of_seq chars = _thaw (String.of_seq chars)
let equal (a : bytes) b = a = b
let compare (a : bytes) b = compare a b
