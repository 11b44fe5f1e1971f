(* Arrays. *)

type 'a t = 'a array

external length : 'a array -> int = "%length"
external get : 'a array -> int -> 'a = "%get"
external set : 'a array -> int -> 'a -> unit = "%set"
external unsafe_get : 'a array -> int -> 'a = "%unsafe_get"
external unsafe_set : 'a array -> int -> 'a -> unit = "%unsafe_set"

(* The elements of a new array must be set before they are read. [_vacant] may
   be stored, to let go of an element, but never looked at. *)
external _create : int -> 'a array = "%create"
external _blit : 'a array -> int -> 'a array -> int -> int -> unit = "%blit"
external _vacant : unit -> 'a = "%zero"

let _max_length = 0x3f_ffff_ffff_ffff
let _check_length name n = if n < 0 || n > _max_length then invalid_arg name

let _tabulate n f =
  let a = _create n in
  for i = 0 to n - 1 do unsafe_set a i (f i) done;
  a

(* The first [count] elements of [a], in a new array of [size]. *)
let _resized a count size =
  let b = _create size in
  _blit a 0 b 0 count;
  b

let make n x = _check_length "Array.make" n; _tabulate n (fun _ -> x)
let create_float n : float array = _check_length "Array.create_float" n; _create n
let init n f = _check_length "Array.init" n; _tabulate n f

let make_matrix rows columns x =
  _check_length "Array.make_matrix" columns;
  _check_length "Array.make" rows;
  _tabulate rows (fun _ -> make columns x)

let init_matrix rows columns f =
  _check_length "Array.init_matrix" columns;
  _check_length "Array.make" rows;
  _tabulate rows (fun i -> _tabulate columns (fun j -> f i j))

let copy a = Sorting.copy a

let append a b =
  let joined = _resized a (length a) (length a + length b) in
  _blit b 0 joined (length a) (length b);
  joined

let rec _fold_list f acc = function [] -> acc | x :: rest -> _fold_list f (f acc x) rest

let concat arrays =
  let joined = _create (_fold_list (fun n a -> n + length a) 0 arrays) in
  ignore (_fold_list (fun at a -> _blit a 0 joined at (length a); at + length a) 0 arrays);
  joined

let sub a start count =
  _check_range "Array.sub" (length a) start count;
  let part = _create count in
  _blit a start part 0 count;
  part

let fill a start count x =
  _check_range "Array.fill" (length a) start count;
  for i = start to start + count - 1 do unsafe_set a i x done

let blit source from target at count =
  _check_range "Array.blit" (length source) from count;
  _check_range "Array.blit" (length target) at count;
  _blit source from target at count

(* Iterators *)

let iteri f a = for i = 0 to length a - 1 do f i (unsafe_get a i) done
let iter f a = iteri (fun _ x -> f x) a
let mapi f a = _tabulate (length a) (fun i -> f i (unsafe_get a i))
let map f a = mapi (fun _ x -> f x) a
let mapi_inplace f a = iteri (fun i x -> unsafe_set a i (f i x)) a
let map_inplace f a = mapi_inplace (fun _ x -> f x) a
let fold_left f init a = _fold_up (length a) (fun acc i -> f acc (unsafe_get a i)) init
let fold_right f a init = _fold_down (length a) (fun i acc -> f (unsafe_get a i) acc) init

let fold_left_map f init a =
  let acc = ref init in
  let mapped = map (fun x -> let (next, y) = f !acc x in acc := next; y) a in
  (!acc, mapped)

let to_list a = fold_right (fun x rest -> x :: rest) a []

let of_list l =
  let a = _create (_fold_list (fun n _ -> n + 1) 0 l) in
  ignore (_fold_list (fun i x -> unsafe_set a i x; i + 1) 0 l);
  a

(* Searching *)

let find_mapi f a =
  let rec from i =
    if i >= length a then None
    else match f i (unsafe_get a i) with None -> from (i + 1) | found -> found
  in
  from 0

let _existsi p a =
  let rec from i = i < length a && (p i (unsafe_get a i) || from (i + 1)) in
  from 0

let find_map f a = find_mapi (fun _ x -> f x) a
let find_opt p a = find_mapi (fun _ x -> if p x then Some x else None) a
let find_index p a = find_mapi (fun i x -> if p x then Some i else None) a
let exists p a = _existsi (fun _ x -> p x) a
let for_all p a = not (_existsi (fun _ x -> not (p x)) a)
let mem x a = exists (fun y -> _same y x) a
let memq x a = exists (fun y -> y == x) a

(* Two arrays *)

let _paired message f a b =
  if length a <> length b then invalid_arg message;
  fun i x -> f x (unsafe_get b i)

let iter2 f a b = iteri (_paired "Array.iter2: arrays must have the same length" f a b) a
let map2 f a b = mapi (_paired "Array.map2: arrays must have the same length" f a b) a
let exists2 p a b = _existsi (_paired "Array.exists2" p a b) a
let for_all2 p a b = not (_existsi (_paired "Array.for_all2" (fun x y -> not (p x y)) a b) a)
let combine a b = mapi (_paired "Array.combine" (fun x y -> (x, y)) a b) a
let split a = (map fst a, map snd a)

(* Sorting and sequences *)

let sort cmp a = Sorting.unstable_sort cmp a
let stable_sort cmp a = Sorting.merge_sort cmp a
let fast_sort cmp a = stable_sort cmp a
let to_seq a = Seq.init (length a) (fun i -> unsafe_get a i)
let to_seqi a = Seq.init (length a) (fun i -> (i, unsafe_get a i))
let of_seq s = of_list (Seq._to_list s)
