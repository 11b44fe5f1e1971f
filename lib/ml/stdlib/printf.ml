(* Formatted output. Nothing is written until the last argument arrives, and
   then all at once, so lines from several domains do not mix. *)

(* A program has many formats, so what they share stays out of line. *)
let[@inline never] _new_sink () = Buffer.create 63
let[@inline never] _contents sink = Buffer.contents sink

let _render write =
  let sink = _new_sink () in
  write sink;
  sink

let[@inline never] _emit channel sink =
  Buffer.output_buffer channel sink;
  if sink._flush then (sink._flush <- false; flush channel)

let ksprintf k (format : ('a, unit, string, 'd) format4) =
  format (fun sink print -> Buffer.add_string sink (print ())) (fun write -> k (_contents (_render write)))

let kfprintf k channel (format : ('a, out_channel, unit, 'd) format4) =
  format
    (fun sink print -> _emit channel sink; Buffer.clear sink; print channel)
    (fun write -> _emit channel (_render write); k channel)

let kbprintf k buffer (format : ('a, Buffer.t, unit, 'd) format4) =
  format (fun _ print -> print buffer) (fun write -> write buffer; k buffer)

let sprintf format = ksprintf (fun s -> s) format
let fprintf channel format = kfprintf ignore channel format
let printf format = fprintf stdout format
let eprintf format = fprintf stderr format
let bprintf buffer format = kbprintf ignore buffer format
let ikfprintf k output (format : ('a, 'b, 'c, 'd) format4) = format (fun _ _ -> ()) (fun _ -> k output)
let ifprintf output format = ikfprintf ignore output format
let ikbprintf k (buffer : Buffer.t) format = ikfprintf k buffer format
let ibprintf buffer format = ikbprintf ignore buffer format
let kprintf = ksprintf
