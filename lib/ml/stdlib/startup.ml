(* Where every program begins and ends. *)

external program : unit -> unit = "%program"
external c_function : (exn -> unit) -> int = "%local_c_function"
external has_debug_info : unit -> bool = "%has_debug_info"
external on_uncaught : int -> unit = "still_on_uncaught"
external print_backtrace : unit -> unit = "still_print_backtrace"

(* The frames that raised are still on the stack. *)
let report e =
  (try _run_exit_actions () with _ -> ());
  flush_all ();
  prerr_string "Fatal error: exception ";
  prerr_endline (Printexc.to_string e);
  if has_debug_info () then print_backtrace ();
  _terminate 2

let main () : unit =
  on_uncaught (c_function report);
  program ();
  exit 0
