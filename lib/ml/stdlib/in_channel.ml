(* Input that reports its end with an option. *)

type t = in_channel

let stdin = stdin
let open_text path = open_in path
let open_bin path = open_in_bin path
let close c = close_in c
let close_noerr c = close_in_noerr c
let with_open_text path f = let c = open_text path in Fun._finally (fun () -> close_noerr c) f c
let with_open_bin path f = let c = open_bin path in Fun._finally (fun () -> close_noerr c) f c
let input_line c = Channel.read_line c
let input_byte c = match Channel.read_byte c with -1 -> None | n -> Some n
let input_char c = Option.map _unsafe_chr (input_byte c)
let input c b start count = input c b start count
let really_input c b start count = try Some (really_input c b start count) with End_of_file -> None
let really_input_string c count = try Some (really_input_string c count) with End_of_file -> None
let rec input_lines c = match input_line c with Some line -> line :: input_lines c | None -> []

let rec fold_lines f acc c =
  match input_line c with Some line -> fold_lines f (f acc line) c | None -> acc

let input_all c =
  let all = Buffer.create 4096 in
  while Buffer._add_input all c 4096 > 0 do () done;
  Buffer.contents all
