(* Channels, on the C library's streams. A handle is 0, 1 or 2 for a standard
   stream, -1 once closed, and otherwise an address. *)

type in_channel = { mutable source : int }
type out_channel = { mutable target : int }

(* Each of these gives a negated errno on failure. *)
external c_open : string -> int -> int -> string -> int = "ml_open"
external c_close : int -> int = "ml_close"
external c_flush : int -> int = "ml_flush"
external c_write : int -> string -> int -> int -> int = "ml_write"
external c_write_byte : int -> int -> int = "ml_write_byte"
external c_read : int -> bytes -> int -> int -> int = "ml_read"
external c_read_byte : int -> int = "ml_read_byte"
external c_read_line : int -> bytes -> int -> int = "ml_read_line"
external c_seek : int -> int -> int = "ml_seek"
external c_position : int -> int = "ml_position"
external c_length : int -> int = "ml_stream_length"

external flush_all : unit -> unit = "ml_flush_all"
external c_error_text : int -> int = "ml_error_text" [@@noalloc]
external c_string_length : int -> int = "ml_c_string_length" [@@noalloc]
external c_string_copy : int -> bytes -> unit = "ml_c_string_copy" [@@noalloc]

let closed = -1

let of_c_string address =
  let text = _create (c_string_length address) in
  c_string_copy address text;
  _freeze text

let[@inline never] fail context error = raise (Sys_error (context ^ of_c_string (c_error_text (-error))))
let checked result = if result < 0 then fail "" result else result
let checked_for path result = if result < 0 then fail (path ^ ": ") result else result

external flag_number : 'a -> int = "%identity"

let open_file mode flags permissions path =
  let rec bits = function [] -> 0 | flag :: rest -> (1 lsl flag_number flag) lor bits rest in
  checked_for path (c_open path (bits flags) permissions mode)

let seek handle position = ignore (checked (c_seek handle position))
let position handle = checked (c_position handle)
let close handle = if handle <> closed then ignore (checked (c_close handle))
let close_input c = let handle = c.source in c.source <- closed; close handle
let close_output c = let handle = c.target in c.target <- closed; close handle
let flush c = if c.target <> closed then ignore (checked (c_flush c.target))
let[@inline never] write c s start count = ignore (checked (c_write c.target s start count))
let write_byte c n = ignore (checked (c_write_byte c.target n))
let length handle = checked (c_length handle)

(* Short only at the end of the input. *)
let read c b start count = checked (c_read c.source b start count)

(* -1 at the end of the input. *)
let read_byte c = checked (c_read_byte c.source) - 1

let resized b used size =
  let copy = _create size in
  _blit (_freeze b) 0 copy 0 used;
  copy

let read_line c =
  let rec fill b used =
    let used = checked (c_read_line c.source b used) in
    if used = 0 then None
    else if (_freeze b).[used - 1] = '\n' then Some (_freeze (resized b (used - 1) (used - 1)))
    else if used < _length (_freeze b) then Some (_freeze (resized b used used))
    else fill (resized b used (2 * used)) used
  in
  fill (_create 127) 0
