(* Output. *)

type t = out_channel

let stdout = stdout
let stderr = stderr
let open_text path = open_out path
let open_bin path = open_out_bin path
let close c = close_out c
let close_noerr c = close_out_noerr c
let with_open_text path f = let c = open_text path in Fun._finally (fun () -> close_noerr c) f c
let with_open_bin path f = let c = open_bin path in Fun._finally (fun () -> close_noerr c) f c
let output_char c ch = output_char c ch
let output_byte c n = output_byte c n
let output_string c s = output_string c s
let output_bytes c b = output_bytes c b
let output c b start count = output c b start count
let output_substring c s start count = output_substring c s start count
let flush c = flush c
let flush_all () = flush_all ()
