(* Semaphores. *)

module Counting = struct
  type t = { _lock : Mutex.t; _available : Condition.t; mutable _count : int }

  let make count =
    if count < 0 then invalid_arg "Semaphore.Counting.init: wrong initial value";
    { _lock = Mutex.create (); _available = Condition.create (); _count = count }

  let _release s limit =
    Mutex.protect s._lock (fun () ->
        if s._count < limit then s._count <- s._count + 1;
        Condition.signal s._available)

  let _take s = s._count > 0 && (s._count <- s._count - 1; true)
  let release s = _release s max_int
  let try_acquire s = Mutex.protect s._lock (fun () -> _take s)
  let get_value s = s._count

  let acquire s =
    Mutex.protect s._lock (fun () -> while not (_take s) do Condition.wait s._available s._lock done)
end

module Binary = struct
  type t = Counting.t

  let make available = Counting.make (Bool.to_int available)
  let release s = Counting._release s 1
  let acquire s = Counting.acquire s
  let try_acquire s = Counting.try_acquire s
end
