(* Strings that grow at the end. *)

type t = sink

let create size =
  let size = max 15 size in
  { _bytes = String._checked_create size; _used = 0; _initial = size; _flush = false }

let length b = b._used
let contents b = String._slice (_freeze b._bytes) 0 b._used
let to_bytes b = String._thaw (contents b)
let clear b = b._used <- 0
let reset b = clear b; b._bytes <- _create b._initial
let truncate b n = _check_range "Buffer.truncate" b._used 0 n; b._used <- n
let nth b i = _check_range "Buffer.nth" b._used i 1; (_freeze b._bytes).[i]

let sub b start count =
  _check_range "Buffer.sub" b._used start count;
  String._slice (_freeze b._bytes) start count

let blit b from target at count =
  _check_range "Buffer.blit" b._used from count;
  String._checked_blit "Buffer.blit" (_freeze b._bytes) from target at count

let[@inline never] _grow b used needed = b._bytes <- Channel.resized b._bytes used (2 * needed)

(* Makes room for [count] more bytes, and says where they go. *)
let _extend b count =
  let at = b._used in
  if at + count > _length (_freeze b._bytes) then _grow b at (at + count);
  b._used <- at + count;
  at

let _add b s start count = let at = _extend b count in _blit s start b._bytes at count

let add_char b c = let at = _extend b 1 in String._set b._bytes at c

(* A short string is one word, padding included, and that is copied inline. *)
let add_string b s =
  let at = b._used and bytes = b._bytes in
  if _length s < 8 && at + 8 <= _length (_freeze bytes) then begin
    b._used <- at + _length s;
    _blit s 0 bytes at 8
  end else _add b s 0 (_length s)

let add_bytes b s = add_string b (_freeze s)
let add_buffer b other = _add b (_freeze other._bytes) 0 other._used

let add_substring b s start count =
  _check_range "Buffer.add_substring" (_length s) start count;
  _add b s start count

let add_subbytes b s start count =
  _check_range "Buffer.add_subbytes" (_length (_freeze s)) start count;
  _add b (_freeze s) start count

let add_uint8 b n = add_char b (_unsafe_chr (n land 255))
let add_uint16_le b n = add_uint8 b n; add_uint8 b (n lsr 8)
let add_uint16_be b n = add_uint8 b (n lsr 8); add_uint8 b n
let add_int8 = add_uint8
let add_int16_le = add_uint16_le
let add_int16_be = add_uint16_be
let add_uint16_ne = add_uint16_le
let add_int16_ne = add_uint16_le

let _add_input b channel count =
  let at = _extend b count in
  b._used <- at;
  let got = Channel.read channel b._bytes at count in
  b._used <- at + got;
  got

let add_channel b channel count =
  if count < 0 then invalid_arg "Buffer.add_channel";
  if _add_input b channel count < count then raise End_of_file

let output_buffer channel b = Channel.write channel (_freeze b._bytes) 0 b._used
let to_seq b = String.to_seq (contents b)
let to_seqi b = String.to_seqi (contents b)
let add_seq b chars = Seq.iter (fun c -> add_char b c) chars
let of_seq chars = let b = create 32 in add_seq b chars; b
