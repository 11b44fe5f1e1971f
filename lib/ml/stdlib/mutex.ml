(* Locks. One that nobody contends costs two atomic operations. *)

(* [_state] is 0 when free, 1 when held, and 2 when somebody may be asleep on it.
   Only the holder writes [_holder]; others read it only to see that it is not
   their own id. *)
type t = { _state : int Atomic.t; mutable _holder : int }

external _wait_for_bits : int Atomic.t -> int -> unit = "still_wait"
external _wake : int Atomic.t -> bool -> unit = "still_wake"
external _self : unit -> int = "ml_domain_id" [@@noalloc]
external _relax : unit -> unit = "ml_relax" [@@noalloc]

(* Sleeps if [word] holds [expected]. In memory an int is doubled. *)
let _wait word expected = _wait_for_bits word (2 * expected)

let _nobody = -1

(* About as long as a short critical section, and far less than a sleep. *)
let _spins = 100

let create () = { _state = Atomic.make 0; _holder = _nobody }

let try_lock m =
  let taken = Atomic.compare_and_set m._state 0 1 in
  if taken then m._holder <- _self ();
  taken

let _lock_contended m =
  if m._holder = _self () then raise (Sys_error "Mutex.lock: Resource deadlock avoided");
  let rec spin n = n > 0 && ((Atomic.get m._state = 0 && try_lock m) || (_relax (); spin (n - 1))) in
  if not (spin _spins) then begin
    while Atomic.exchange m._state 2 <> 0 do _wait m._state 2 done;
    m._holder <- _self ()
  end

let lock m = if not (try_lock m) then _lock_contended m

let unlock m =
  if m._holder <> _self () then raise (Sys_error "Mutex.unlock: Operation not permitted");
  m._holder <- _nobody;
  if Atomic.exchange m._state 0 = 2 then _wake m._state false

let protect m f = lock m; Fun._finally (fun () -> unlock m) f ()
