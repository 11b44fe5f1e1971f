(* The process and its surroundings. *)

external _argument_count : unit -> int = "ml_argument_count" [@@noalloc]
external _argument : int -> int = "ml_argument" [@@noalloc]
external _variable : string -> int = "ml_getenv" [@@noalloc]
external _remove : string -> int = "ml_remove"
external file_exists : string -> bool = "ml_file_exists"
external time : unit -> float = "ml_cpu_seconds" [@@noalloc]

let argv = Array._tabulate (_argument_count ()) (fun i -> Channel.of_c_string (_argument i))
let executable_name = argv.(0)
let getenv_opt name = match _variable name with 0 -> None | text -> Some (Channel.of_c_string text)
let getenv name = String._found (getenv_opt name)
let remove path = ignore (Channel.checked_for path (_remove path))
let interactive = ref false
let word_size = 64
let int_size = 63
let big_endian = false
let max_array_length = Array._max_length
let max_string_length = String._max_length

(* OCaml promises nothing here that a program can observe, except in its timing. *)
let opaque_identity x = x
