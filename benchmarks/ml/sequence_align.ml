(* Aligns mutated gene sequences by dynamic programming and finds repeats with a suffix array. *)

type edit = Keep | Change of char | Insert of char | Delete

let seed = ref 1953

let rand bound =
  seed := (!seed * 1103515245 + 12345) land 0x7fffffff;
  (!seed lsr 7) mod bound

let mix acc x = (acc * 31 + x) mod 1_000_000_007

let random_base () = "ACGT".[rand 4]

let mutate gene =
  let out = Buffer.create (String.length gene) in
  String.iter
    (fun c ->
       match rand 30 with
       | 0 -> ()
       | 1 -> Buffer.add_char out (random_base ())
       | 2 -> Buffer.add_char out c; Buffer.add_char out (random_base ())
       | _ -> Buffer.add_char out c)
    gene;
  Buffer.contents out

let align a b =
  let n = String.length a and m = String.length b in
  let cost = Array.make_matrix (n + 1) (m + 1) 0 in
  let change i j = if a.[i - 1] = b.[j - 1] then 0 else 3 in
  for i = 0 to n do
    for j = 0 to m do
      cost.(i).(j) <-
        (if i = 0 || j = 0 then 2 * (i + j)
         else min (cost.(i - 1).(j - 1) + change i j) (2 + min cost.(i - 1).(j) cost.(i).(j - 1)))
    done
  done;
  let rec trace i j edits =
    if i = 0 && j = 0 then edits
    else if i > 0 && j > 0 && cost.(i).(j) = cost.(i - 1).(j - 1) + change i j then
      trace (i - 1) (j - 1) ((if change i j = 0 then Keep else Change b.[j - 1]) :: edits)
    else if i > 0 && cost.(i).(j) = cost.(i - 1).(j) + 2 then trace (i - 1) j (Delete :: edits)
    else trace i (j - 1) (Insert b.[j - 1] :: edits)
  in
  (cost.(n).(m), trace n m [])

let apply gene edits =
  let out = Buffer.create 16 in
  let step i = function
    | Keep -> Buffer.add_char out gene.[i]; i + 1
    | Change c -> Buffer.add_char out c; i + 1
    | Insert c -> Buffer.add_char out c; i
    | Delete -> i + 1
  in
  ignore (List.fold_left step 0 edits);
  Buffer.contents out

(* Prefix doubling: each round sorts by the ranks of the first 2 * width characters. *)
let suffix_array text =
  let n = String.length text in
  let order = Array.init n (fun i -> i) in
  let rec refine rank width =
    let key i = (rank.(i), if i + width < n then rank.(i + width) else -1) in
    Array.stable_sort (fun i j -> compare (key i) (key j)) order;
    let next = Array.make n 0 in
    for k = 1 to n - 1 do
      next.(order.(k)) <- next.(order.(k - 1)) + (if key order.(k) = key order.(k - 1) then 0 else 1)
    done;
    if next.(order.(n - 1)) < n - 1 then refine next (2 * width)
  in
  refine (Array.init n (fun i -> Char.code text.[i])) 1;
  order

let longest_repeat text =
  let order = suffix_array text and n = String.length text in
  let rec common i j k = if max i j + k < n && text.[i + k] = text.[j + k] then common i j (k + 1) else k in
  let best = ref 0 in
  for k = 1 to n - 1 do
    best := max !best (common order.(k - 1) order.(k) 0)
  done;
  !best

let () =
  let generations = int_of_string Sys.argv.(1) in
  let gene = ref (String.init (min 500 (40 * generations)) (fun _ -> random_base ())) in
  let history = ref [] and digest = ref 0 in
  for _ = 1 to generations do
    let child = mutate !gene in
    let (cost, edits) = align !gene child in
    assert (apply !gene edits = child);
    digest := mix !digest cost;
    history := child :: !history;
    gene := child
  done;
  Printf.printf "alignments %d\nlongest repeat %d\n" !digest (longest_repeat (String.concat "" !history))
