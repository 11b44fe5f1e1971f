(* Sequences that are computed on demand. *)

type 'a t = unit -> 'a node
and 'a node = Nil | Cons of 'a * 'a t

let empty () = Nil
let cons x rest () = Cons (x, rest)
let return x = cons x empty
let rec ints i () = Cons (i, ints (i + 1))
let rec repeat x () = Cons (x, repeat x)
let rec forever f () = Cons (f (), forever f)

let rec unfold f state () =
  match f state with None -> Nil | Some (x, state) -> Cons (x, unfold f state)

let rec _range f i n () = if i < n then Cons (f i, _range f (i + 1) n) else Nil
let init n f = if n < 0 then invalid_arg "Seq.init" else _range f 0 n

let rec _successors f x () = let y = f x in Cons (y, _successors f y)
let iterate f x = cons x (_successors f x)

(* Consuming *)

let uncons s = match s () with Nil -> None | Cons (x, rest) -> Some (x, rest)
let is_empty s = match s () with Nil -> true | Cons _ -> false

let rec fold_left f acc s =
  match s () with Nil -> acc | Cons (x, rest) -> fold_left f (f acc x) rest

let iter f s = fold_left (fun () x -> f x) () s
let iteri f s = ignore (fold_left (fun i x -> f i x; i + 1) 0 s)
let fold_lefti f acc s = fst (fold_left (fun (acc, i) x -> (f acc i x, i + 1)) (acc, 0) s)
let length s = fold_left (fun n _ -> n + 1) 0 s
let rec _to_list s = match s () with Nil -> [] | Cons (x, rest) -> x :: _to_list rest

let rec _seek p s = match s () with Cons (x, rest) when not (p x) -> _seek p rest | node -> node

let find p s = match _seek p s with Nil -> None | Cons (x, _) -> Some x
let exists p s = match _seek p s with Nil -> false | Cons _ -> true
let for_all p s = not (exists (fun x -> not (p x)) s)

let rec find_map f s =
  match s () with
  | Nil -> None
  | Cons (x, rest) -> (match f x with None -> find_map f rest | found -> found)

(* Transforming *)

let rec map f s () = match s () with Nil -> Nil | Cons (x, rest) -> Cons (f x, map f rest)

let rec map2 f a b () =
  match a () with
  | Nil -> Nil
  | Cons (x, a) -> (match b () with Nil -> Nil | Cons (y, b) -> Cons (f x y, map2 f a b))

let mapi f s = map2 f (ints 0) s
let zip a b = map2 (fun x y -> (x, y)) a b
let unzip s = (map fst s, map snd s)
let split s = unzip s
let iter2 f a b = iter (fun () -> ()) (map2 f a b)
let fold_left2 f acc a b = fold_left (fun acc (x, y) -> f acc x y) acc (zip a b)
let for_all2 p a b = for_all (fun holds -> holds) (map2 p a b)
let exists2 p a b = exists (fun holds -> holds) (map2 p a b)
let find_mapi f s = find_map (fun found -> found) (mapi f s)
let find_index p s = find_mapi (fun i x -> if p x then Some i else None) s

let rec filter p s () = match _seek p s with Nil -> Nil | Cons (x, rest) -> Cons (x, filter p rest)
let partition p s = (filter p s, filter (fun x -> not (p x)) s)

let rec filter_map f s () =
  match s () with
  | Nil -> Nil
  | Cons (x, rest) ->
    (match f x with Some y -> Cons (y, filter_map f rest) | None -> filter_map f rest ())

let rec append a b () = match a () with Nil -> b () | Cons (x, a) -> Cons (x, append a b)

let rec concat_map f s () =
  match s () with Nil -> Nil | Cons (x, rest) -> append (f x) (concat_map f rest) ()

let flat_map f s = concat_map f s
let concat s = concat_map (fun inner -> inner) s
let rec cycle s () = match s () with Nil -> Nil | Cons (x, rest) -> Cons (x, append rest (cycle s))

let rec _running f acc s () =
  match s () with
  | Nil -> Nil
  | Cons (x, rest) -> let acc = f acc x in Cons (acc, _running f acc rest)
let scan f acc s = cons acc (_running f acc s)

let rec _prefix n s () =
  if n = 0 then Nil
  else match s () with Nil -> Nil | Cons (x, rest) -> Cons (x, _prefix (n - 1) rest)
let take n s = if n < 0 then invalid_arg "Seq.take" else _prefix n s

let rec _skip n s () = match s () with Cons (_, rest) when n > 0 -> _skip (n - 1) rest () | node -> node
let drop n s = if n < 0 then invalid_arg "Seq.drop" else _skip n s

let rec take_while p s () =
  match s () with Cons (x, rest) when p x -> Cons (x, take_while p rest) | _ -> Nil
let drop_while p s () = _seek (fun x -> not (p x)) s

let rec interleave a b () = match a () with Nil -> b () | Cons (x, a) -> Cons (x, interleave b a)

let rec memoize s =
  let known = ref None in
  fun () ->
    match !known with
    | Some node -> node
    | None ->
      let node = match s () with Nil -> Nil | Cons (x, rest) -> Cons (x, memoize rest) in
      known := Some node;
      node

let rec of_dispenser next () =
  match next () with None -> Nil | Some x -> Cons (x, of_dispenser next)

let to_dispenser s =
  let remaining = ref s in
  fun () -> match !remaining () with Nil -> None | Cons (x, rest) -> remaining := rest; Some x

let rec compare cmp a b =
  let first = a () in
  match (first, b ()) with
  | (Cons (x, a), Cons (y, b)) -> (match cmp x y with 0 -> compare cmp a b | order -> order)
  | (Nil, Nil) -> 0
  | (Nil, Cons _) -> -1
  | (Cons _, Nil) -> 1

let equal eq a b = compare (fun x y -> if eq x y then 0 else 1) a b = 0

let partition_map f s =
  (filter_map (fun x -> Either.find_left (f x)) s, filter_map (fun x -> Either.find_right (f x)) s)

let rec group eq s () =
  match s () with
  | Nil -> Nil
  | Cons (x, rest) -> Cons (cons x (take_while (eq x) rest), group eq (drop_while (eq x) rest))

let rec _merged cmp a b =
  match (a, b) with
  | (Nil, node) | (node, Nil) -> node
  | (Cons (x, a'), Cons (y, b')) ->
    if cmp x y <= 0 then Cons (x, fun () -> _merged cmp (a' ()) b)
    else Cons (y, fun () -> _merged cmp a (b' ()))
let sorted_merge cmp a b () = let first = a () in _merged cmp first (b ())

exception Forced_twice

let rec once s =
  let fresh = Atomic.make true in
  fun () ->
    if not (Atomic.exchange fresh false) then raise Forced_twice;
    match s () with Nil -> Nil | Cons (x, rest) -> Cons (x, once rest)

(* Rows may differ in length: each column takes from those that reach it. *)
let rec transpose rows () =
  let started = filter_map uncons rows in
  if is_empty started then Nil else Cons (map fst started, transpose (map snd started))

(* By diagonals, so that every pair has its turn even if both are infinite. *)
let map_product f a b =
  let rec reversed onto = function [] -> onto | row :: rows -> reversed (row :: onto) rows in
  let rec diagonal rows waiting () =
    match waiting () with
    | Cons (x, waiting) -> across (map (f x) b :: rows) [] waiting ()
    | Nil -> if rows = [] then Nil else across rows [] empty ()
  and across rows passed waiting () =
    match rows with
    | [] -> diagonal (reversed [] passed) waiting ()
    | row :: rows ->
      (match row () with
       | Nil -> across rows passed waiting ()
       | Cons (z, row) -> Cons (z, across rows (row :: passed) waiting))
  in
  diagonal [] a

let product a b = map_product (fun x y -> (x, y)) a b
