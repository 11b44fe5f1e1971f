(* Immutable lists. The compiler turns a recursive call under [::] into a loop,
   so the functions that build lists are plain recursion. *)

type 'a t = 'a list

let rec _length_from n = function [] -> n | _ :: rest -> _length_from (n + 1) rest
let length l = _length_from 0 l

let rec compare_lengths a b =
  match (a, b) with
  | ([], []) -> 0
  | ([], _) -> -1
  | (_, []) -> 1
  | (_ :: a, _ :: b) -> compare_lengths a b

let rec compare_length_with l n =
  match l with
  | [] -> compare 0 n
  | _ :: rest -> if n <= 0 then 1 else compare_length_with rest (n - 1)

let is_empty = function [] -> true | _ :: _ -> false
let cons x l = x :: l
let hd = function x :: _ -> x | [] -> failwith "hd"
let tl = function _ :: rest -> rest | [] -> failwith "tl"

let rec _skip n = function _ :: rest when n > 0 -> _skip (n - 1) rest | l -> l

let nth l n =
  if n < 0 then invalid_arg "List.nth";
  match _skip n l with x :: _ -> x | [] -> failwith "nth"

let nth_opt l n =
  if n < 0 then invalid_arg "List.nth";
  match _skip n l with x :: _ -> Some x | [] -> None

let rec rev_append l onto = match l with [] -> onto | x :: rest -> rev_append rest (x :: onto)
let rev l = rev_append l []
let append a b = a @ b

let rec _init_from f i n = if i = n then [] else let x = f i in x :: _init_from f (i + 1) n
let init n f = if n < 0 then invalid_arg "List.init" else _init_from f 0 n

(* Iterators *)

let rec iter f = function [] -> () | x :: rest -> f x; iter f rest

let rec _iter_from f i = function [] -> () | x :: rest -> f i x; _iter_from f (i + 1) rest
let iteri f l = _iter_from f 0 l

let rec map f = function [] -> [] | x :: rest -> let y = f x in y :: map f rest

let rec _map_from f i = function
  | [] -> []
  | x :: rest -> let y = f i x in y :: _map_from f (i + 1) rest
let mapi f l = _map_from f 0 l

let rec fold_left f acc = function [] -> acc | x :: rest -> fold_left f (f acc x) rest
let rec fold_right f l acc = match l with [] -> acc | x :: rest -> f x (fold_right f rest acc)
let rev_map f l = fold_left (fun acc x -> f x :: acc) [] l

let rec filter_map f = function
  | [] -> []
  | x :: rest -> (match f x with Some y -> y :: filter_map f rest | None -> filter_map f rest)

let rec _splice f pending inputs =
  match (pending, inputs) with
  | (y :: pending, _) -> y :: _splice f pending inputs
  | ([], x :: inputs) -> _splice f (f x) inputs
  | ([], []) -> []
let concat_map f l = _splice f [] l
let concat lists = concat_map (fun l -> l) lists
let flatten lists = concat lists

let fold_left_map f acc l =
  let acc = ref acc in
  let mapped = map (fun x -> let (next, y) = f !acc x in acc := next; y) l in
  (!acc, mapped)

(* Two lists *)

let rec _fold_pairs name f acc a b =
  match (a, b) with
  | (x :: a, y :: b) -> _fold_pairs name f (f acc x y) a b
  | ([], []) -> acc
  | _ -> invalid_arg name

let fold_left2 f acc a b = _fold_pairs "List.fold_left2" f acc a b
let iter2 f a b = _fold_pairs "List.iter2" (fun () x y -> f x y) () a b
let rev_map2 f a b = _fold_pairs "List.rev_map2" (fun acc x y -> f x y :: acc) [] a b

let rec _map_pairs name f a b =
  match (a, b) with
  | (x :: a, y :: b) -> let z = f x y in z :: _map_pairs name f a b
  | ([], []) -> []
  | _ -> invalid_arg name

let map2 f a b = _map_pairs "List.map2" f a b
let combine a b = _map_pairs "List.combine" (fun x y -> (x, y)) a b
let split l = (map (fun (x, _) -> x) l, map (fun (_, y) -> y) l)

let rec fold_right2 f a b acc =
  match (a, b) with
  | (x :: a, y :: b) -> f x y (fold_right2 f a b acc)
  | ([], []) -> acc
  | _ -> invalid_arg "List.fold_right2"

let rec _some_pair name p a b =
  match (a, b) with
  | (x :: a, y :: b) -> p x y || _some_pair name p a b
  | ([], []) -> false
  | _ -> invalid_arg name

let exists2 p a b = _some_pair "List.exists2" p a b
let for_all2 p a b = not (_some_pair "List.for_all2" (fun x y -> not (p x y)) a b)

(* Searching *)

(* The suffix that starts at the first element to satisfy [p]. *)
let rec _seek p = function x :: rest when not (p x) -> _seek p rest | l -> l

let exists p l = not (is_empty (_seek p l))
let for_all p l = is_empty (_seek (fun x -> not (p x)) l)
let mem x l = exists (fun y -> _same y x) l
let memq x l = exists (fun y -> y == x) l
let find p l = match _seek p l with x :: _ -> x | [] -> raise Not_found
let find_opt p l = match _seek p l with x :: _ -> Some x | [] -> None

let rec _find_map_from f i = function
  | [] -> None
  | x :: rest -> (match f i x with None -> _find_map_from f (i + 1) rest | found -> found)

let find_mapi f l = _find_map_from f 0 l
let find_map f l = find_mapi (fun _ x -> f x) l
let find_index p l = find_mapi (fun i x -> if p x then Some i else None) l

let rec _filter_from p i = function
  | [] -> []
  | x :: rest -> if p i x then x :: _filter_from p (i + 1) rest else _filter_from p (i + 1) rest

let filteri p l = _filter_from p 0 l
let filter p l = filteri (fun _ x -> p x) l
let find_all p l = filter p l

let rec _prefix n = function x :: rest when n > 0 -> x :: _prefix (n - 1) rest | _ -> []
let take n l = if n < 0 then invalid_arg "List.take" else _prefix n l
let drop n l = if n < 0 then invalid_arg "List.drop" else _skip n l
let rec take_while p = function x :: rest when p x -> x :: take_while p rest | _ -> []
let drop_while p l = _seek (fun x -> not (p x)) l

let rec _divide p yes no = function
  | [] -> (rev yes, rev no)
  | x :: rest -> if p x then _divide p (x :: yes) no rest else _divide p yes (x :: no) rest
let partition p l = _divide p [] [] l

let partition_map f l =
  let sides = map f l in
  (filter_map Either.find_left sides, filter_map Either.find_right sides)

(* Association lists *)

let _same_key key (k, _) = _same k key
let _identical_key key (k, _) = k == key
let _bound_value = function (_, v) :: _ -> Some v | [] -> None

let assoc key l = snd (find (fun b -> _same_key key b) l)
let assq key l = snd (find (fun b -> _identical_key key b) l)
let assoc_opt key l = _bound_value (_seek (fun b -> _same_key key b) l)
let assq_opt key l = _bound_value (_seek (fun b -> _identical_key key b) l)
let mem_assoc key l = exists (fun b -> _same_key key b) l
let mem_assq key l = exists (fun b -> _identical_key key b) l

let rec _remove_first p = function
  | [] -> []
  | x :: rest -> if p x then rest else x :: _remove_first p rest

let remove_assoc key l = _remove_first (fun b -> _same_key key b) l
let remove_assq key l = _remove_first (fun b -> _identical_key key b) l

(* Sorting *)

let rec merge cmp a b =
  match (a, b) with
  | (x :: a', y :: b') -> if cmp x y <= 0 then x :: merge cmp a' b else y :: merge cmp a b'
  | ([], rest) | (rest, []) -> rest

(* Sorting in an array allocates 2n words, where merging lists takes 3n log n. *)
let stable_sort cmp = function
  | ([] | [_]) as l -> l
  | l ->
    let a = Array.of_list l in
    Array.stable_sort cmp a;
    Array.to_list a

let sort cmp l = stable_sort cmp l
let fast_sort cmp l = stable_sort cmp l

let rec _without_repeats cmp last = function
  | [] -> []
  | x :: rest ->
    if cmp last x = 0 then _without_repeats cmp last rest else x :: _without_repeats cmp x rest

let sort_uniq cmp l =
  match stable_sort cmp l with [] -> [] | x :: rest -> x :: _without_repeats cmp x rest

(* Sequences and comparison *)

let rec to_seq l () = match l with [] -> Seq.Nil | x :: rest -> Seq.Cons (x, to_seq rest)
let of_seq s = Seq._to_list s

let rec equal eq a b =
  match (a, b) with
  | (x :: a, y :: b) -> eq x y && equal eq a b
  | ([], []) -> true
  | _ -> false

let rec compare cmp a b =
  match (a, b) with
  | (x :: a, y :: b) -> (match cmp x y with 0 -> compare cmp a b | order -> order)
  | _ -> compare_lengths a b
