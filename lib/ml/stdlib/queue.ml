(* First in, first out, in a ring whose size is zero or a power of two. The two
   counters only grow, and are reduced when used. *)

type 'a t = { mutable _ring : 'a array; mutable _taken : int; mutable _added : int }

exception Empty

let create () = { _ring = [||]; _taken = 0; _added = 0 }
let clear q = q._ring <- [||]; q._taken <- q._added
let copy q = { q with _ring = Array.copy q._ring }
let length q = q._added - q._taken
let is_empty q = q._added = q._taken

let _load ring i = Array.unsafe_get ring (i land (Array.length ring - 1))
let _store ring i x = Array.unsafe_set ring (i land (Array.length ring - 1)) x

let[@inline never] _grow q =
  let ring = Array._create (max 4 (2 * length q)) in
  for i = q._taken to q._added - 1 do _store ring i (_load q._ring i) done;
  q._ring <- ring

let add x q =
  if length q = Array.length q._ring then _grow q;
  _store q._ring q._added x;
  q._added <- q._added + 1

let peek q = if is_empty q then raise Empty else _load q._ring q._taken

let take q =
  let x = peek q in
  _store q._ring q._taken (Array._vacant ());
  q._taken <- q._taken + 1;
  x

let push x q = add x q
let pop q = take q
let top q = peek q
let drop q = ignore (take q)
let peek_opt q = if is_empty q then None else Some (peek q)
let take_opt q = if is_empty q then None else Some (take q)

(* [f] may add and take meanwhile. *)
let fold f init q =
  let rec from i acc =
    let i = max i q._taken in
    if i < q._added then from (i + 1) (f acc (_load q._ring i)) else acc
  in
  from q._taken init

let iter f q = fold (fun () x -> f x) () q

let transfer source target =
  if is_empty target then begin
    target._ring <- source._ring;
    target._taken <- source._taken;
    target._added <- source._added;
    clear source
  end else for _ = 1 to length source do add (take source) target done

let _to_list q = List.rev (fold (fun items x -> x :: items) [] q)
let _view q = (length q, _to_list q)
let to_seq q = List.to_seq (_to_list q)
let add_seq q items = Seq.iter (fun x -> add x q) items
let of_seq items = let q = create () in add_seq q items; q
