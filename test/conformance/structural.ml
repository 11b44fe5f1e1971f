type shape = Dot | Line of int | Blank | Box of int * float | Group of shape list
type point = { x : float; y : float }
type cell = { name : string; mutable uses : int; next : cell option }
type 'a tree = Leaf | Node of 'a tree * 'a * 'a tree

let order name values =
  print_string name;
  List.iter (fun a ->
      print_char ' ';
      List.iter (fun b ->
          print_char "<=>".[1 + compare a b];
          print_int (Bool.to_int (a = b) + 2 * Bool.to_int (a < b) + 4 * Bool.to_int (a >= b))) values) values;
  List.iter (fun v -> print_char ' '; print_int (Hashtbl.hash v)) values;
  print_newline ()

let rec chain n = if n = 0 then Leaf else Node (chain (n - 1), n, Leaf)

let () =
  order "int" [min_int; -1; 0; 1 lsl 31; max_int];
  order "float" [nan; neg_infinity; -0.0; 0.0; 1.5];
  order "string" [""; "a"; "abcd"; "abcde"; String.make 300 'x'];
  order "variant" [Dot; Blank; Line 2; Box (1, nan); Group [Dot; Line 1]; Group []];
  order "tuple" [(1, 'b', true); (1, 'a', false); (0, 'z', true)];
  order "float record" [{ x = 1.0; y = 2.0 }; { x = 1.0; y = nan }; { x = 0.5; y = 9.0 }];
  order "record" [{ name = "a"; uses = 2; next = None }; { name = "a"; uses = 2; next = Some { name = ""; uses = 0; next = None } }];
  order "option" [None; Some None; Some (Some ())];
  order "list" [[]; [1]; [1; 0]; [2]; List.init 20 Fun.id];
  order "array" [[||]; [| 9 |]; [| 1; 2 |]; Array.init 20 Fun.id];
  order "float array" [[| 2.0 |]; [| 1.0; 1.0 |]];
  order "tree" [Leaf; chain 1; chain 30];
  order "ref" [ref 1; ref 2];
  print_endline (string_of_bool (List.init 500_000 Fun.id = List.init 500_000 Fun.id && chain 100_000 = chain 100_000));
  let a = ref 0 and b = ref 0 and l = [ref 1] and s = String.make 2 'a' in
  print_endline (String.concat " " (List.map string_of_bool [a == a; a == b; a = b; l == l; List.tl (b :: l) == l; s == s; s != String.make 2 'a'; 3 == 3]));
  print_endline (try string_of_bool ((1, succ) = (1, succ)) with Invalid_argument why -> why);
  print_endline (string_of_bool ((1, succ) = (2, succ)));
  print_endline (fst (min ("b", 1) ("a", 2)) ^ List.hd (max ["a"; "z"] ["b"]));
  print_endline (string_of_bool (Not_found = Not_found && Failure "a" = Failure "a" && Failure "a" <> Failure "b" && Exit <> Not_found))

(* [compare] stops at a value that is compared with itself, so it ends on a cycle. *)
type vertex = { label : int; mutable neighbours : vertex array }

let () =
  let v = { label = 1; neighbours = [||] } in
  v.neighbours <- [| v |];
  Printf.printf "%b\n" (List.mem v [v])
