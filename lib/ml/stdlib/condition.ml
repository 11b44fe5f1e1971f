(* Condition variables. A waiter counts itself and reads [_signals] while it
   holds the mutex, so any later signal either stops it sleeping or wakes it. *)

type t = { _signals : int Atomic.t; _waiters : int Atomic.t }

let create () = { _signals = Atomic.make 0; _waiters = Atomic.make 0 }

let wait c m =
  Atomic.incr c._waiters;
  let seen = Atomic.get c._signals in
  Mutex.unlock m;
  Mutex._wait c._signals seen;
  Atomic.decr c._waiters;
  Mutex.lock m

let _notify c all =
  if Atomic.get c._waiters > 0 then begin
    Atomic.incr c._signals;
    Mutex._wake c._signals all
  end

let signal c = _notify c false
let broadcast c = _notify c true
