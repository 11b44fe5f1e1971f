(* Hash tables. Bindings lie in three arrays in the order of their making, so
   adding one allocates nothing, and a table of numbers is no work to collect.
   Entry 0 is unused: a link to it ends a chain.

   Traversal visits bindings in the order that OCaml's chained buckets give. *)

type ('k, 'v) t = {
  mutable _heads : int array;  (* The newest entry of each chain. *)
  mutable _links : int array;  (* An entry's hash, and above that the next older entry. *)
  mutable _keys : 'k array;
  mutable _values : 'v array;
  mutable _last : int;  (* The newest entry, which may have been removed. *)
  mutable _size : int;
  mutable _buckets : int;  (* As many as OCaml's table would have by now. *)
  _first_buckets : int;
}

external hash : 'a -> int = "%hash"
external _get : 'a array -> int -> 'a = "%unsafe_get"
external _set : 'a array -> int -> 'a -> unit = "%unsafe_set"

let _hash_bits = 30
let _link hash next = (next lsl _hash_bits) lor hash
let _hash_of link = link land ((1 lsl _hash_bits) - 1)
let _next_of link = link lsr _hash_bits
let _removed = -1

(* Every table starts with this one empty chain, which nothing writes to. *)
let _no_chains = [| 0 |]

let rec _doubled_to least n =
  if n >= least || n > Array._max_length / 2 then n else _doubled_to least (2 * n)

let create expected =
  let n = _doubled_to expected 16 in
  { _heads = _no_chains; _links = [||]; _keys = [||]; _values = [||]; _last = 0; _size = 0;
    _buckets = n; _first_buckets = n }

let length t = t._size

let copy t =
  { t with _heads = Array.copy t._heads; _links = Array.copy t._links;
           _keys = Array.copy t._keys; _values = Array.copy t._values }

let clear t =
  t._heads <- _no_chains;
  t._links <- [||];
  t._keys <- [||];
  t._values <- [||];
  t._last <- 0;
  t._size <- 0

let reset t = clear t; t._buckets <- t._first_buckets

(* Adding *)

let _chain t hash = hash land (Array.length t._heads - 1)

let _push heads links entry hash =
  let chain = hash land (Array.length heads - 1) in
  _set links entry (_link hash (_get heads chain));
  _set heads chain entry

(* The [size] entries of [column] that have not been removed. *)
let[@inline never] _compacted links last size capacity column =
  let kept = Array._create capacity and count = ref 0 in
  if size < last then
    for entry = 1 to last do
      if _get links entry <> _removed then (incr count; _set kept !count (_get column entry))
    done
  else if size > 0 then Array._blit column 1 kept 1 size;
  kept

(* Links the entries anew, and returns the heads. *)
let[@inline never] _chained links size =
  let heads = Array._create (Array.length links) in
  for entry = 1 to size do _push heads links entry (_hash_of (_get links entry)) done;
  heads

(* Moves the bindings to new arrays, so that a traversal keeps the old ones. *)
let[@inline never] _make_room t =
  let capacity = _doubled_to ((3 * t._size + 1) / 2) 4 in
  let compact column = _compacted t._links t._last t._size capacity column in
  t._keys <- compact t._keys;
  t._values <- compact t._values;
  t._links <- compact t._links;
  t._heads <- _chained t._links t._size;
  t._last <- t._size

let _add t hash key value =
  if t._last + 1 >= Array.length t._links then _make_room t;
  let entry = t._last + 1 in
  _push t._heads t._links entry hash;
  _set t._keys entry key;
  _set t._values entry value;
  t._last <- entry;
  t._size <- t._size + 1;
  if t._size > 2 * t._buckets then t._buckets <- 2 * t._buckets

let add t key value = _add t (hash key) key value

(* Finding *)

let rec _search t hash key entry =
  if entry = 0 then 0
  else
    let link = _get t._links entry in
    if _hash_of link = hash && _same key (_get t._keys entry) then entry
    else _search t hash key (_next_of link)

let _lookup t hash key = _search t hash key (_get t._heads (_chain t hash))

let mem t key = _lookup t (hash key) key <> 0
let find t key = match _lookup t (hash key) key with 0 -> raise Not_found | e -> _get t._values e
let find_opt t key = match _lookup t (hash key) key with 0 -> None | e -> Some (_get t._values e)

let find_all t key =
  let hash = hash key in
  let rec from = function
    | 0 -> []
    | e -> let value = _get t._values e in value :: from (_search t hash key (_next_of (_get t._links e)))
  in
  from (_lookup t hash key)

let replace t key value =
  let hash = hash key in
  match _lookup t hash key with
  | 0 -> _add t hash key value
  | entry -> _set t._keys entry key; _set t._values entry value

(* Removing *)

let _remove_entry t entry =
  let link = _get t._links entry in
  let chain = _chain t (_hash_of link) in
  let rec bypass newer =
    let its = _get t._links newer in
    if _next_of its <> entry then bypass (_next_of its)
    else _set t._links newer (_link (_hash_of its) (_next_of link))
  in
  let newest = _get t._heads chain in
  if newest = entry then _set t._heads chain (_next_of link) else bypass newest;
  _set t._links entry _removed;
  _set t._keys entry (Array._vacant ());
  _set t._values entry (Array._vacant ());
  if entry = t._last then t._last <- entry - 1;
  t._size <- t._size - 1

let remove t key = match _lookup t (hash key) key with 0 -> () | entry -> _remove_entry t entry

(* Traversing *)

(* A counting sort of the entries by OCaml's bucket, newest first within each. *)
let[@inline never] _traversal_order links last buckets =
  let ends = Array._create buckets in
  let each_entry f =
    for entry = 1 to last do
      let link = _get links entry in
      if link <> _removed then f entry (link land (buckets - 1))
    done
  in
  each_entry (fun _ bucket -> _set ends bucket (_get ends bucket + 1));
  for bucket = 1 to buckets - 1 do _set ends bucket (_get ends bucket + _get ends (bucket - 1)) done;
  let order = Array._create (_get ends (buckets - 1)) in
  each_entry (fun entry bucket ->
      let position = _get ends bucket - 1 in
      _set ends bucket position;
      _set order position entry);
  order

(* The first entry in that order, or 0. A traversal that only picks a binding
   from a large table needs no more. *)
let[@inline never] _first_entry heads links buckets =
  let chains = Array.length heads in
  let rec in_bucket bucket entry =
    if entry = 0 || _get links entry land (buckets - 1) = bucket then entry
    else in_bucket bucket (_next_of (_get links entry))
  in
  let rec from bucket chain newest =
    if chain < chains then from bucket (chain + buckets) (max newest (in_bucket bucket (_get heads chain)))
    else if newest > 0 || bucket + 1 = buckets then newest
    else from (bucket + 1) ((bucket + 1) land (chains - 1)) 0
  in
  from 0 0 0

(* The first entry or 0, and a function that gives them all, that one included. *)
let _traversal { _heads; _links; _last; _buckets; _size; _ } =
  ( (if _size > 16 then _first_entry _heads _links _buckets else 0),
    fun () -> if _size = 0 then [||] else _traversal_order _links _last _buckets )

let _fold_entries f t init =
  let links = t._links and keys = t._keys and values = t._values and (first, all) = _traversal t in
  let visit skipped acc entry =
    if entry = skipped || _get links entry = _removed then acc
    else f entry (_get keys entry) (_get values entry) acc
  in
  let acc = visit 0 init first in
  Array.fold_left (visit first) acc (all ())

let fold f t init = _fold_entries (fun _ key value acc -> f key value acc) t init
let iter f t = _fold_entries (fun _ key value () -> f key value) t ()
let _view t = (t._size, t._buckets, fold (fun key value rest -> (key, value) :: rest) t [], t._first_buckets)

let filter_map_inplace f t =
  let links = t._links in
  let update entry key value () =
    let result = f key value in
    if t._links == links && _get links entry <> _removed then
      match result with Some value -> _set t._values entry value | None -> _remove_entry t entry
  in
  _fold_entries update t ()

let to_seq t =
  let links = t._links and keys = t._keys and values = t._values and (first, all) = _traversal t in
  let absent skipped entry = entry = skipped || _get links entry = _removed in
  let binding entry = (_get keys entry, _get values entry) in
  let rec from order i () =
    if i = Array.length order then Seq.Nil
    else if absent first (_get order i) then from order (i + 1) ()
    else Seq.Cons (binding (_get order i), from order (i + 1))
  in
  let rest () = from (all ()) 0 () in
  fun () -> if absent 0 first then rest () else Seq.Cons (binding first, rest)

let to_seq_keys t = Seq.map fst (to_seq t)
let to_seq_values t = Seq.map snd (to_seq t)
let add_seq t bindings = Seq.iter (fun (key, value) -> add t key value) bindings
let replace_seq t bindings = Seq.iter (fun (key, value) -> replace t key value) bindings
let of_seq bindings = let t = create 16 in replace_seq t bindings; t
