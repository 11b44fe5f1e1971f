(* Values that have several types, and so several layouts. *)
let say = print_endline
let lengths a b = Printf.printf "%d %d\n" (List.length a) (List.length b)

(* An alias is as polymorphic as its pattern allows. *)
let map f = function Ok x -> Ok (f x) | Error _ as e -> e
let both a b = match (a, b) with Ok x, Ok y -> Ok (x, y) | (Error _ as e), _ | _, (Error _ as e) -> e
let show f = function Ok x -> say (f x) | Error (line, text) -> Printf.printf "%d: %s\n" line text

type 'a tree = Nil | Number of int | Pair of 'a tree * 'a tree | Leaf of 'a | Named of { name : string; v : 'a option }

let rec relabel f = function
  | (Nil | Number _ | Pair (Nil, Number _) | Named { v = None; _ }) as t -> t
  | Pair (a, b) -> Pair (relabel f a, relabel f b)
  | Named { name; v = Some x } -> Named { name; v = Some (f x) }
  | Leaf x -> Leaf (f x)

let rec text = function
  | Nil -> "nil"
  | Number n -> string_of_int n
  | Pair (a, b) -> "(" ^ text a ^ " " ^ text b ^ ")"
  | Leaf x -> string_of_float x
  | Named { name; _ } -> name

let () =
  show string_of_float (map float (Error (3, "no")));
  show fst (both (Ok "a") (Error (4, "second")));
  show fst (both (Error (5, "first")) (Ok 1.5));
  show fst (both (Ok "both") (Ok 'c'));
  let named = Named { name = "n"; v = None } in
  say (text (relabel float_of_string (Pair (Pair (Nil, Number 7), Pair (named, Leaf "2")))))

(* What a computation yields is polymorphic where it is covariant. It runs once. *)
type 'a table = { size : int; slots : 'a option list; next : unit -> 'a list; later : 'a list Lazy.t }

let make size =
  say "made";
  { size; slots = List.init size (fun _ -> None); next = (fun () -> say "next"; []); later = lazy (say "forced"; []) }

let empty = make 3
let unused = make 1
let (counter, nothing) = (ref 0, List.rev [])
let nil = lazy []

let () =
  lengths (Some 1.5 :: empty.slots) (Some "a" :: Some "b" :: empty.slots);
  lengths (1 :: empty.next ()) ("a" :: empty.next ());
  lengths (1 :: Lazy.force empty.later) ('a' :: Lazy.force empty.later);
  lengths (1 :: Lazy.force nil) ([1.0] :: Lazy.force nil);
  incr counter;
  lengths (counter :: nothing) ([| !counter |] :: nothing);
  let local x =
    let (pairs, _) = (List.map (fun y -> (y, None)) [x; x], make 0) and _ = make 0 in
    lengths ((x, Some 1) :: pairs) ((x, Some succ) :: pairs)
  in
  local 1.0;
  local "a"

(* Annotations reach the earlier functions of a [let rec], and the left of [|>]. *)
type first = A | B
type second = A | C

let rec flip (x : first) : first = match x with A -> B | B -> other A
and other (x : first) : first = A

let () = if (A |> flip) = B then "piped\n" |> Printf.printf
