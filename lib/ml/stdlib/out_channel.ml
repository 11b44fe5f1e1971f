(* Output. *)

type t = out_channel

let stdout = stdout
let stderr = stderr
let open_text path = open_out path
let open_bin path = open_out_bin path
let open_gen = open_out_gen
let close c = close_out c
let close_noerr c = close_out_noerr c
let _using c f = Fun._finally (fun () -> close_noerr c) f c
let with_open_text path f = _using (open_text path) f
let with_open_bin path f = _using (open_bin path) f
let with_open_gen flags permissions path f = _using (open_gen flags permissions path) f
let output_char c ch = output_char c ch
let output_byte c n = output_byte c n
let output_string c s = output_string c s
let output_bytes c b = output_bytes c b
let output c b start count = output c b start count
let output_substring c s start count = output_substring c s start count
let flush c = flush c
let flush_all () = flush_all ()
