(* [let rec] of data: cycles, sentinels and streams, at top level and locally. *)

let rec take n l = match l with x :: rest when n > 0 -> x :: take (n - 1) rest | _ -> []
let show l = print_endline (String.concat " " (List.map string_of_int l))

let rec ones = 1 :: 2 :: ones
let rec even = 0 :: odd and odd = 1 :: even
let () = show (take 5 ones); show (take 5 odd)

type ring = { value : int; mutable next : ring; mutable previous : ring }

let sentinel value = let rec node = { value; next = node; previous = node } in node

let insert ring value =
  let node = { value; next = ring; previous = ring.previous } in
  ring.previous.next <- node;
  ring.previous <- node

let rec shared = { value = 7; next = shared; previous = shared }

let () =
  let ring = sentinel 0 in
  for i = 1 to 20_000 do insert ring i; insert shared (2 * i) done;
  let rec sum start node = node.value + if node.next == start then 0 else sum start node.next in
  show [sum ring ring; sum shared shared]

type 'a stream = Cons of 'a * 'a stream Lazy.t

let rec add (Cons (a, x)) (Cons (b, y)) = Cons (a + b, lazy (add (Lazy.force x) (Lazy.force y)))
let rec prefix n (Cons (x, rest)) = if n = 0 then [] else x :: prefix (n - 1) (Lazy.force rest)
let rec fibs = Cons (0, later) and later = lazy (Cons (1, lazy (add fibs (Lazy.force later))))
let () = show (prefix 12 fibs)

type counter = { bump : int -> counter; total : int ref }

let counter () =
  let rec self = { bump; total = ref 0 }
  and bump n = self.total := !(self.total) + n; self in
  self

type state = State of { name : string; step : char -> state }

let rec idle = State { name = "idle"; step = (fun c -> if c = 'a' then busy else idle) }
and busy = State { name = "busy"; step = (fun c -> if c = 'b' then idle else busy) }

let () =
  show [!((((counter ()).bump 3).bump 4).total)];
  let (State last) = String.fold_left (fun (State s) c -> s.step c) idle "xabba" in
  print_endline last.name

(* What does not mention the definitions is computed before them. *)
let rec fib =
  let known = Hashtbl.create 16 in
  fun n ->
    if n < 2 then n
    else
      try Hashtbl.find known n
      with Not_found -> let f = fib (n - 1) + fib (n - 2) in Hashtbl.add known n f; f

let rec plain = print_endline "not recursive"
let rec note x = incr notes; x and notes = ref 0
let rec by_name = [ ("down", fun n -> step n) ] and by_index = [| (fun n -> List.assoc "down" by_name (n - 1)) |]
and step n = if n = 0 then "landed" else by_index.(0) n

let () =
  let rec count = let calls = ref 0 in fun n -> incr calls; if n = 0 then !calls else count (n - 1) in
  Printf.printf "%d %s %d %d\n" (fib 80) (note (step 3)) (note (count 4)) (count 1);
  Printf.printf "%d notes\n" !notes

let rec bottom = let exception Bottom in fun n -> try if n = 0 then raise Bottom else bottom (n - 1) with Bottom -> n
let nones = let rec l = None :: l in l
let () = Printf.printf "%d %b %b\n" (bottom 2) (List.is_empty nones) (List.nth nones 5 = Some 1)
