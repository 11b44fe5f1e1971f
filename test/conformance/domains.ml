let say name n = print_endline (name ^ ": " ^ string_of_int n)
let failing name f = print_endline (name ^ ": " ^ match f () with () -> "no failure" | exception e -> Printexc.to_string e)
let in_parallel n f = List.map Domain.join (List.init n (fun i -> Domain.spawn (fun () -> f i)))
let sum = List.fold_left ( + ) 0

let () =
  let counter = Atomic.make 0 and stack = Atomic.make [] and lock = Mutex.create () and guarded = ref [] in
  let rec push x = let old = Atomic.get stack in if not (Atomic.compare_and_set stack old (x :: old)) then push x in
  say "results" (sum (in_parallel 4 (fun id ->
      for i = 1 to 5000 do
        Atomic.incr counter;
        push i;
        Mutex.protect lock (fun () -> guarded := i :: !guarded)
      done;
      id)));
  say "shared" (Atomic.exchange counter 0 + sum (Atomic.get stack) + sum !guarded);
  let turn = ref 0 and changed = Condition.create () and log = Buffer.create 16 in
  ignore (in_parallel 3 (fun id ->
      for _ = 1 to 10 do
        Mutex.lock lock;
        while !turn mod 3 <> id do Condition.wait changed lock done;
        Buffer.add_string log (string_of_int id);
        incr turn;
        Condition.broadcast changed;
        Mutex.unlock lock
      done));
  print_endline (Buffer.contents log);
  let ready = Semaphore.Counting.make 0 in
  let waiter = Domain.spawn (fun () -> Semaphore.Counting.acquire ready; Semaphore.Counting.acquire ready; 1.5) in
  Semaphore.Counting.release ready;
  Semaphore.Counting.release ready;
  say "joined twice" (int_of_float (Domain.join waiter +. Domain.join waiter));
  let key = Domain.DLS.new_key (fun () -> 10) in
  Domain.DLS.set key 1;
  say "local state" (sum (in_parallel 3 (fun id -> Domain.DLS.set key (Domain.DLS.get key + id); Domain.DLS.get key)) + Domain.DLS.get key);
  let rec depth n = if n = 0 then 0 else 1 + depth (n - 1) in
  say "nested and deep" (sum (in_parallel 2 (fun _ -> sum (in_parallel 2 (fun _ -> depth 500_000)))));
  failing "raised in a domain" (fun () -> Domain.join (Domain.spawn (fun () -> Domain.at_exit (fun () -> print_endline "leaving"); failwith "inside")));
  failing "unlock" (fun () -> Mutex.unlock lock);
  failing "relock" (fun () -> Mutex.protect lock (fun () -> Mutex.lock lock));
  say "try_lock" (let first = Mutex.try_lock lock in Bool.to_int first + sum (in_parallel 1 (fun _ -> Bool.to_int (Mutex.try_lock lock))))
