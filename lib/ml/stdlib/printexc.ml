(* Exceptions as text. *)

external _name : exn -> string = "%exception_name"
external _arguments : exn -> string list = "%exception_arguments"

(* The compiler prints an exception's arguments with these. *)
let _int n = string_of_int n
let[@inline never] _float x = string_of_float x
let[@inline never] _string s = "\"" ^ String.escaped s ^ "\""

let[@inline never] _located (file, line, column) width what =
  String.concat ""
    [ "File \""; file; "\", line "; _int line; ", characters "; _int column; "-";
      _int (column + width); ": "; what ]

let to_string_default = function
  | Out_of_memory -> "Out of memory"
  | Stack_overflow -> "Stack overflow"
  | Match_failure place -> _located place 5 "Pattern matching failed"
  | Assert_failure place -> _located place 6 "Assertion failed"
  | End_of_file -> "End_of_file"
  | e ->
    let name =
      match _name e with
      | "Stdlib.Sys_error" -> "Sys_error"
      | "Stdlib.Lazy.Undefined" -> "CamlinternalLazy.Undefined"
      | name -> name
    in
    (match _arguments e with
     | [] -> name
     | arguments -> String.concat "" [name; "("; String.concat ", " arguments; ")"])

let _printers : (exn -> string option) list Atomic.t = { contents = [] }
let register_printer printer = Atomic._push _printers printer

let to_string e =
  match List.find_map (fun printer -> try printer e with _ -> None) (Atomic.get _printers) with
  | Some text -> text
  | None -> to_string_default e

let print f x =
  try f x with e -> prerr_endline ("Uncaught exception: " ^ to_string e); raise e

(* As in an OCaml program built without -g, a caught exception has no backtrace. *)
let record_backtrace (_ : bool) = ()
let get_backtrace () = ""
let print_backtrace (_ : out_channel) = ()
