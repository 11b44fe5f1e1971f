(* Where every program begins and ends. *)

external program : unit -> unit = "%program"

let main () =
  try program (); exit 0
  with e ->
    (try _run_exit_actions () with _ -> ());
    flush_all ();
    prerr_string "Fatal error: exception ";
    prerr_endline (Printexc.to_string e);
    _terminate 2
