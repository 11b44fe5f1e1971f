(* Arrays of weak references. Each full cell is an ephemeron with no value. *)

type 'a t = { _ephemerons : Reference.t array }

external _ephemeron : Reference.t -> Reference.t -> Reference.t = "still_ephemeron"
external _key : Reference.t -> Reference.t = "still_ephemeron_key" [@@noalloc]

let create n : 'a t =
  Array._check_length "Weak.create" n;
  { _ephemerons = Array.make n (Reference.null ()) }

let length w = Array.length w._ephemerons

let _cell = function
  | Some x -> _ephemeron (Reference.of_value x) (Reference.null ())
  | None -> Reference.null ()

let _target name w i =
  _check_range name (length w) i 1;
  let cell = w._ephemerons.(i) in
  if Reference.is_null cell then cell else _key cell

let set (w : 'a t) i (x : 'a option) =
  _check_range "Weak.set" (length w) i 1;
  w._ephemerons.(i) <- _cell x

let get (w : 'a t) i : 'a option =
  let target = _target "Weak.get" w i in
  if Reference.is_null target then None else Some (Reference.to_value target)

let check w i = not (Reference.is_null (_target "Weak.check" w i))

let fill (w : 'a t) start count (x : 'a option) =
  _check_range "Weak.fill" (length w) start count;
  Array.fill w._ephemerons start count (_cell x)

let blit (source : 'a t) from (target : 'a t) at count =
  _check_range "Weak.blit" (length source) from count;
  _check_range "Weak.blit" (length target) at count;
  Array._blit source._ephemerons from target._ephemerons at count
