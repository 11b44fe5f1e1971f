type r = { a : int; mutable b : int; c : int }
type v = Pair of int * int | Inline of { p : int; q : int }

let t n = print_int n; print_char ' '; n
let case name f = print_string (name ^ ": "); ignore (f ()); print_newline ()
let three a b c = a + b + c
let staged a = ignore (t 10); fun b -> ignore (t 11); a + b

let () =
  case "arguments" (fun () -> three (t 1) (t 2) (t 3));
  case "operators" (fun () -> t 1 + t 2 * t 3 - t 4);
  case "comparison" (fun () -> t 1 < t 2 && (t 3, 0) = (t 4, 0) || compare (t 5) (t 6) > 0);
  case "tuple" (fun () -> (t 1, t 2, t 3));
  case "list" (fun () -> [t 1; t 2] @ t 3 :: [t 4]);
  case "array" (fun () -> [| t 1; t 2; t 3 |]);
  case "constructor" (fun () -> [Pair (t 1, t 2); Inline { q = t 3; p = t 4 }]);
  case "record" (fun () -> { b = t 1; c = t 2; a = t 3 });
  case "with" (fun () -> { (ignore (t 0); { a = 0; b = 0; c = 0 }) with c = t 1; a = t 2 });
  case "let and" (fun () -> let x = t 1 and y = t 2 in x + y);
  case "let tuple" (fun () -> let (x, y) = (t 1, t 2) in x + y);
  case "match tuple" (fun () -> match (t 1, t 2) with (0, _) -> 0 | (x, y) -> x + y);
  case "array store" (fun () -> (ignore (t 1); [| 0; 0; 0 |]).(t 2) <- t 3);
  case "array load" (fun () -> (ignore (t 1); [| 0; 0; 0 |]).(t 2));
  case "field store" (fun () -> (ignore (t 1); { a = 0; b = 0; c = 0 }).b <- t 2);
  case "assignment" (fun () -> (ignore (t 1); ref 0) := t 2);
  case "bounds" (fun () -> for _ = t 1 to t 2 do ignore (t 3) done; for _ = t 5 downto t 6 do () done);
  case "concatenation" (fun () -> string_of_int (t 1) ^ string_of_int (t 2));
  case "over-application" (fun () -> staged (t 1) (t 2));
  case "partial application" (fun () -> let f = three (t 1) (t 2) in f (t 3) + f (t 4));
  case "pipe" (fun () -> t 1 |> three (t 2) (t 3));
  case "printf" (fun () -> Printf.printf "(%d %d)" (t 1) (t 2));
  case "cons recursion" (fun () -> let rec go n = if n = 0 then [] else t n :: go (n - 1) in go 3);
  case "tree recursion" (fun () -> let rec go n = if n = 0 then 0 else t n + go (n - 1) in go 3);
  case "read then write" (fun () -> let r = ref 1 in t (three (incr r; 0) 0 (!r * 10)));
  case "first exception" (fun () -> try (failwith "left" : int) + failwith "right" with Failure side -> print_string side; 0)
