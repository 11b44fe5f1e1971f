(* Closures, polymorphism, modules and tail calls. (* Comments nest, and "*)" in a string or '"' does not end one. *) *)

let say name n = print_endline (name ^ ": " ^ string_of_int n)
let ( >> ) f g x = g (f x)
let ( |? ) o default = match o with Some x -> x | None -> default
let ( ^^^ ) a b = a - b
let ( !! ) r = !r * 2
let twice f = f >> f
let counter () = let n = ref 0 in ((fun () -> incr n), fun () -> !n)

type 'a stream = More of 'a * (unit -> 'a stream)
type 'a fix = Roll of ('a fix -> 'a)
type ('k, 'v) dictionary = { find : 'k -> 'v option; add : 'k -> 'v -> ('k, 'v) dictionary }
type vector = float * float

let rec from n = More (n, fun () -> from (n + 1))
let rec sift p (More (x, rest)) = if p x then More (x, fun () -> sift p (rest ())) else sift p (rest ())
let rec sieve (More (p, rest)) = More (p, fun () -> sieve (sift (fun n -> n mod p <> 0) (rest ())))
let rec nth (More (x, rest)) n = if n = 0 then x else nth (rest ()) (n - 1)
let fix f = (fun (Roll g as x) -> f (fun a -> g x a)) (Roll (fun (Roll g as x) -> f (fun a -> g x a)))
let rec dictionary find = { find; add = (fun k v -> dictionary (fun q -> if q = k then Some v else find q)) }

module Outer = struct
  let base = 100
  module Inner = struct
    type t = Wrapped of int
    let base = base + 1
    let ( + ) (Wrapped a) (Wrapped b) = Wrapped (a * b)
  end
  open Inner
  let unwrap (Wrapped n) = n - base
end

let rec even n = n = 0 || odd (n - 1)
and odd n = n <> 0 && even (n - 1)

let rec few n total = if n = 0 then total else many (n - 1) total 1 2 3 4 5 6 7 8 9 10 11 0.5 "x"
and many n total a b c d e f g h i j k x s =
  few n (total + a + b + c + d + e + f + g + h + i + j + k + int_of_float x + String.length s)

let rec sum n k = if n = 0 then k 0 else sum (n - 1) (fun rest -> k (rest + n))
let rec depth n = if n = 0 then 0 else 1 + depth (n - 1)
let weak = ref []

let () =
  say "operators" ((succ >> twice (( * ) 3)) 1 + (None |? 5) + (10 ^^^ 4 ^^^ 3) + !!(ref 4));
  say "polymorphic" (twice twice succ 0 + String.length (twice (fun s -> s ^ s) "ab") + (let id x = x in id id 1 + List.length (id [id 2.0])));
  let (bump, read) = counter () and (other, _) = counter () in
  bump (); other (); bump ();
  say "shared state" (read ());
  let captured = ref [] in
  for i = 1 to 3 do let cell = ref i in captured := (fun () -> incr cell; !cell * i) :: !captured done;
  say "loop variables" (List.fold_left (fun s f -> let a = f () in 100 * s + a + f ()) 0 !captured);
  say "stream" (nth (sieve (from 2)) 100);
  say "fixed point" (fix (fun self n -> if n = 0 then 1 else n * self (n - 1)) 10);
  say "records of functions" ((((dictionary (fun _ -> None)).add "a" 1).add "b" 2).find "a" |? 0);
  say "table of functions" (Array.fold_left (fun x f -> f x 3) 2 [| ( + ); ( * ); max; (fun a -> let b = a * a in fun c -> b - c); ( lsl ) |]);
  say "modules" (Outer.unwrap Outer.Inner.(Wrapped 20 + Wrapped 30) + let open Outer in base + Inner.base);
  let scale k ((x, y) : vector) : vector = (k *. x, k *. y) in
  say "annotations" (int_of_float (snd (scale 2.0 (1.0, 4.0))));
  say "mutual tail calls" (Bool.to_int (even 10_000_001) + few 10_000_000 0);
  say "continuations" (sum 300_000 Fun.id);
  say "a million frames" (depth 1_000_000);
  weak := [1];
  let i = ref 0 in
  while incr i; !i < 5 do weak := !i :: !weak done;
  for j = max_int - 1 to max_int do weak := j land 1 :: !weak done;
  if !i = 5 then if !i = 6 then say "dangling" 0 else say "loops" (List.fold_left (fun a x -> 10 * a + x) 0 !weak)

(* Patterns and conditionals of values are generalised. *)
let (same, nothing) = ((fun x -> x), [])
let pick = let first = true in if first then fst else fun (x, _) -> same x

let () =
  let (twice, _) as both = ((fun f x -> f (f x)), 1) in
  Printf.printf "%d %s %d\n" (twice succ (pick (snd both, ""))) (fst both same (pick ("a", 0)))
    (List.length (1 :: nothing) + List.length ("" :: nothing))
