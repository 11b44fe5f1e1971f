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
  let capacity = _doubled_to ((3 * t._size + 1) / 2) 16 in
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

(* Unlike [=], this finds a key that holds a NaN. *)
let _same a b = compare a b = 0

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
let _traversal_order t =
  let links = t._links and mask = t._buckets - 1 in
  let ends = Array._create (mask + 1) and order = Array._create t._size in
  let each_entry f =
    for entry = 1 to t._last do
      let link = _get links entry in
      if link <> _removed then f entry (link land mask)
    done
  in
  each_entry (fun _ bucket -> _set ends bucket (_get ends bucket + 1));
  for bucket = 1 to mask do _set ends bucket (_get ends bucket + _get ends (bucket - 1)) done;
  each_entry (fun entry bucket ->
      let position = _get ends bucket - 1 in
      _set ends bucket position;
      _set order position entry);
  order

let _fold_entries f t init =
  let links = t._links and keys = t._keys and values = t._values in
  let visit acc entry =
    if _get links entry = _removed then acc else f entry (_get keys entry) (_get values entry) acc
  in
  if t._size = 0 then init else Array.fold_left visit init (_traversal_order t)

let fold f t init = _fold_entries (fun _ key value acc -> f key value acc) t init
let iter f t = _fold_entries (fun _ key value () -> f key value) t ()

let filter_map_inplace f t =
  let links = t._links in
  let update entry key value () =
    let result = f key value in
    if t._links == links && _get links entry <> _removed then
      match result with Some value -> _set t._values entry value | None -> _remove_entry t entry
  in
  _fold_entries update t ()

let to_seq t = List.to_seq (List.rev (fold (fun key value rest -> (key, value) :: rest) t []))
let to_seq_keys t = Seq.map fst (to_seq t)
let to_seq_values t = Seq.map snd (to_seq t)
let add_seq t bindings = Seq.iter (fun (key, value) -> add t key value) bindings
let replace_seq t bindings = Seq.iter (fun (key, value) -> replace t key value) bindings
let of_seq bindings = let t = create 16 in replace_seq t bindings; t
