type colour = Red | Black
type 'a tree = E | T of colour * 'a tree * 'a * 'a tree
type expr = Num of int | Add of expr * expr | Mul of expr * expr | Neg of expr | Call of { name : string; mutable args : expr list }
type person = { name : string; age : int; boss : person option }

let balance = function
  | (Black, T (Red, T (Red, a, x, b), y, c), z, d) | (Black, T (Red, a, x, T (Red, b, y, c)), z, d)
  | (Black, a, x, T (Red, T (Red, b, y, c), z, d)) | (Black, a, x, T (Red, b, y, T (Red, c, z, d))) ->
    T (Red, T (Black, a, x, b), y, T (Black, c, z, d))
  | (colour, a, x, b) -> T (colour, a, x, b)

let insert tree x =
  let rec go = function
    | E -> T (Red, E, x, E)
    | T (c, a, y, b) as same -> if x < y then balance (c, go a, y, b) else if x > y then balance (c, a, y, go b) else same
  in
  match go tree with T (_, a, y, b) -> T (Black, a, y, b) | E -> assert false

let rec height = function E -> 0 | T (_, a, _, b) -> 1 + max (height a) (height b)

let rec simplify = function
  | Add (Num 0, e) | Add (e, Num 0) | Mul (Num 1, e) | Mul (e, Num 1) | Neg (Neg e) -> simplify e
  | Mul ((Num 0 as zero), _) | Mul (_, (Num 0 as zero)) -> zero
  | Add (a, b) when a = b -> Mul (Num 2, simplify a)
  | Call c as e -> c.args <- List.map simplify c.args; e
  | e -> e

let rec show = function
  | Num n -> string_of_int n
  | Add (a, b) -> "(" ^ show a ^ "+" ^ show b ^ ")"
  | Mul (a, b) -> show a ^ "*" ^ show b
  | Neg e -> "-" ^ show e
  | Call { name; args } -> name ^ "(" ^ String.concat "," (List.map show args) ^ ")"

let classify = function
  | 'a' | 'e' | 'i' | 'o' | 'u' -> 'v'
  | 'a' .. 'z' | 'A' .. 'Z' -> 'c'
  | '0' .. '9' as digit when digit <> '7' -> digit
  | '\128' .. '\255' -> 'h'
  | _ -> '?'

let describe = function
  | { boss = Some { boss = Some { name; _ }; _ }; _ } -> "under " ^ name
  | { age = (0 | 1) as age; name; _ } -> name ^ string_of_int age
  | { boss = None; name = "" | "anon"; _ } -> "nobody"
  | { name; _ } -> name

let guard n = print_int n; false
let line parts = print_endline (String.concat " " parts)
let (first, [| second; _ |] | second, [| first |]) = (1, [| 2 |])

let () =
  line [string_of_int (height (List.fold_left insert E (List.init 1000 Fun.id))); string_of_int (height (List.fold_left insert E ["a"; "b"; "c"]))];
  line (List.map (fun e -> show (simplify e))
          [Add (Num 0, Neg (Neg (Num 3))); Mul (Neg (Num 2), Num 0); Add (Num 4, Num 4); Call { name = "f"; args = [Mul (Num 1, Num 5); Neg (Num 1)] }]);
  line [String.map classify "Queue 678\200"];
  let top = { name = "top"; age = 60; boss = None } in
  let middle = { top with name = "middle"; boss = Some top } in
  line (List.map describe [top; middle; { middle with boss = Some middle }; { top with age = 1 }; { top with name = "" }]);
  line (List.map (function [] -> "0" | [_] -> "1" | [a; b] when a = b -> "pair" | _ :: _ :: ([] | [_]) -> "few" | _ -> "many") [[]; [1]; [2; 2]; [1; 2]; [1; 2; 3; 4]]);
  line (List.map (function [||] -> "none" | [| -1.0 |] -> "minus" | [| x; _ |] -> string_of_float x | _ -> "other") [[||]; [| -1.0 |]; [| 0.5; 1.0 |]; [| 1.0 |]]);
  line (List.map (function -1 -> "m" | 0 | 1000000 -> "z" | 4611686018427387903 -> "max" | _ -> "_") [-1; 1000000; max_int; 5]);
  line [match (Some 1, true) with (Some _, _) when guard 1 -> "a" | (_, true) when guard 2 -> "b" | (None, _) | (_, false) -> "c" | _ when guard 3 -> "d" | _ -> "e"];
  line [string_of_int (10 * first + second)];
  (try (function Some n -> print_int n) None with Match_failure (_, line, column) -> Printf.printf "no match at %d:%d\n" line column);
  try let [x] = [1; 2] in print_int x with Match_failure _ -> print_endline "refuted let"

let () = print_endline (match (1, "") with ((_ | _), (x | x)) -> x ^ "wildcards")

(* A guard that fails is not tried again with the other side of an or-pattern. *)
let () =
  print_endline (match (0, 1) with (x, _) | (_, x) when (print_int x; x > 0) -> "taken" | _ -> "not")

let () =
  let traced name x = lazy (print_string name; x) in
  let first (lazy x) = x in
  let choose = function (true, lazy _, _) -> 0 | (_, _, lazy (Some +1)) -> 1 | _ -> 2 in
  print_int (first (traced "a" 5));
  print_int (choose (true, traced "b" (), traced "c" None));
  print_int (choose (false, traced "d" (), traced "e" (Some 1)));
  print_newline ()
