(* The sorts behind Array and List. *)

external length : 'a array -> int = "%length"
external get : 'a array -> int -> 'a = "%unsafe_get"
external set : 'a array -> int -> 'a -> unit = "%unsafe_set"
external create : int -> 'a array = "%create"
external blit : 'a array -> int -> 'a array -> int -> int -> unit = "%blit"
external same_bits : 'a -> 'a -> bool = "%same_bits"
external to_int : bool -> int = "%identity"

let copy a =
  let b = create (length a) in
  blit a 0 b 0 (length a);
  b

(* Merge sort *)

let insertion_cutoff = 6

let insertion_sort cmp a start stop =
  for i = start + 1 to stop - 1 do
    let x = get a i and j = ref i in
    while !j > start && cmp (get a (!j - 1)) x > 0 do
      set a !j (get a (!j - 1));
      decr j
    done;
    set a !j x
  done

(* The loop selects where it could branch, since which side comes next is as
   good as random. *)
let merge cmp source start middle stop target =
  let i = ref start and j = ref middle in
  if cmp (get source (middle - 1)) (get source middle) > 0 then
    while !i < middle && !j < stop do
      let x = get source !i and y = get source !j in
      let right = cmp x y > 0 in
      set target (!i + !j - middle) (if right then y else x);
      i := !i + 1 - to_int right;
      j := !j + to_int right
    done;
  for i = !i to middle - 1 do set target (i + !j - middle) (get source i) done;
  for j = !j to stop - 1 do set target j (get source j) done

(* Sorts a range of [a], given the same elements in that range of [spare]. *)
let rec sort_range cmp a spare start stop =
  if stop - start <= insertion_cutoff then insertion_sort cmp a start stop
  else begin
    let middle = (start + stop) lsr 1 in
    sort_range cmp spare a start middle;
    sort_range cmp spare a middle stop;
    merge cmp spare start middle stop a
  end

let merge_sort cmp a =
  sort_range cmp a (if length a <= insertion_cutoff then a else copy a) 0 (length a)

(* Bottom-up heap sort on a ternary heap, which leaves equal elements in the
   order that OCaml's Array.sort does. *)

let heap_sort cmp a =
  let has_child size i = 3 * i + 1 < size in
  let greatest_child size i =
    let greater best other = if other < size && cmp (get a best) (get a other) < 0 then other else best in
    greater (greater (3 * i + 1) (3 * i + 2)) (3 * i + 3)
  in
  let rec sink size hole x =
    let child = if has_child size hole then greatest_child size hole else hole in
    if child > hole && cmp (get a child) x > 0 then (set a hole (get a child); sink size child x)
    else set a hole x
  in
  let rec rise hole x =
    let parent = (hole - 1) / 3 in
    if hole > 0 && cmp (get a parent) x < 0 then (set a hole (get a parent); rise parent x)
    else set a hole x
  in
  let rec replace_top size hole x =
    if has_child size hole then begin
      let child = greatest_child size hole in
      set a hole (get a child);
      replace_top size child x
    end else rise hole x
  in
  let n = length a in
  for i = (n + 1) / 3 - 1 downto 0 do sink n i (get a i) done;
  for size = n - 1 downto 1 do
    let x = get a size in
    set a size (get a 0);
    replace_top size 0 x
  done

exception Visible_tie

(* Every sort gives the same result unless two different elements compare equal,
   and a merge sort that meets no such pair has proved that there is none. *)
let unstable_sort cmp a =
  let sorted = copy a in
  let checked x y = match cmp x y with 0 when not (same_bits x y) -> raise Visible_tie | order -> order in
  match merge_sort checked sorted with
  | () -> blit sorted 0 a 0 (length a)
  | exception Visible_tie -> heap_sort cmp a
