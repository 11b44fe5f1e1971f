(* Simulates jobs queueing for servers, as processes in continuation-passing style on a pairing heap. *)

let seed = ref 1962

let rand bound =
  seed := (!seed * 1103515245 + 12345) land 0x7fffffff;
  (!seed lsr 7) mod bound

let mix acc x = (acc * 31 + x) mod 1_000_000_007

module Agenda = struct
  type event = { time : float; serial : int; action : unit -> unit }
  type t = Empty | Node of event * t list

  let before a b = a.time < b.time || (a.time = b.time && a.serial < b.serial)

  let meld a b =
    match (a, b) with
    | (Empty, h) | (h, Empty) -> h
    | (Node (x, xs), Node (y, ys)) -> if before x y then Node (x, b :: xs) else Node (y, a :: ys)

  let rec meld_all = function
    | a :: b :: rest -> meld (meld a b) (meld_all rest)
    | [h] -> h
    | [] -> Empty

  let pending = ref Empty
  let now = ref 0.0
  let scheduled = ref 0

  let after delay action =
    incr scheduled;
    pending := meld (Node ({ time = !now +. delay; serial = !scheduled; action }, [])) !pending

  let rec run () =
    match !pending with
    | Empty -> ()
    | Node (event, rest) ->
      pending := meld_all rest;
      now := event.time;
      event.action ();
      run ()
end

type 'a process = ('a -> unit) -> unit

let return x : 'a process = fun k -> k x
let ( >>= ) (m : 'a process) (f : 'a -> 'b process) : 'b process = fun k -> m (fun x -> f x k)
let sleep delay : unit process = fun k -> Agenda.after delay k
let clock : float process = fun k -> k !Agenda.now
let rec for_each f = function [] -> return () | x :: rest -> f x >>= fun () -> for_each f rest

type station = {
  mutable idle : int;
  line : (unit -> unit) Queue.t;
  mutable served : int;
  mutable waited : float;
}

let acquire station k =
  if station.idle > 0 then (station.idle <- station.idle - 1; k ()) else Queue.add k station.line

let release station k =
  (match Queue.take_opt station.line with
   | Some next -> Agenda.after 0.0 next
   | None -> station.idle <- station.idle + 1);
  k ()

let duration mean = mean *. float_of_int (1 + rand 1023) /. 512.0

let visit station =
  clock >>= fun arrived ->
  acquire station >>= fun () ->
  clock >>= fun started ->
  station.served <- station.served + 1;
  station.waited <- station.waited +. (started -. arrived);
  sleep (duration 1.0) >>= fun () ->
  release station

let () =
  let jobs = int_of_string Sys.argv.(1) in
  let stations =
    Array.init 64 (fun i -> { idle = 2 + i mod 3; line = Queue.create (); served = 0; waited = 0.0 })
  in
  let histogram = Array.make 32 0 in
  let rec customer remaining =
    if remaining = 0 then return ()
    else
      sleep (duration 60.0) >>= fun () ->
      clock >>= fun start ->
      for_each visit (List.init (1 + rand 5) (fun _ -> stations.(rand 64))) >>= fun () ->
      clock >>= fun finish ->
      let bin = min 31 (int_of_float (finish -. start)) in
      histogram.(bin) <- histogram.(bin) + 1;
      customer (remaining - 1)
  in
  for _ = 1 to 2000 do
    customer jobs ignore
  done;
  Agenda.run ();
  let total f = Array.fold_left (fun sum s -> sum +. f s) 0.0 stations in
  Printf.printf "%d events until %.2f\nmean wait %.5f\nhistogram %d\n" !Agenda.scheduled !Agenda.now
    (total (fun s -> s.waited) /. total (fun s -> float_of_int s.served))
    (Array.fold_left mix 0 histogram)
