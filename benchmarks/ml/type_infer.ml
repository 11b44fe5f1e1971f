(* Infers the types of random lambda terms by unification, with levels for generalisation. *)

type term =
  | Number of int
  | Name of string
  | Lambda of string * term
  | Apply of term * term
  | Let of string * term * term

type ty =
  | Con of string * ty list
  | Arrow of ty * ty
  | Var of var ref
  | Generic of int

and var = Unbound of int * int | Link of ty

exception Mismatch of string

let seed = ref 60221

let rand bound =
  seed := (!seed * 1103515245 + 12345) land 0x7fffffff;
  (!seed lsr 7) mod bound

let mix acc x = (acc * 31 + x) mod 1_000_000_007

let counter = ref 0

let fresh level =
  incr counter;
  Var (ref (Unbound (!counter, level)))

let rec resolve = function
  | Var ({ contents = Link t } as v) ->
    let t = resolve t in
    v := Link t;
    t
  | t -> t

let rec occurs id level t =
  match resolve t with
  | Var ({ contents = Unbound (other, l) } as v) ->
    if other = id then raise (Mismatch "cyclic");
    if l > level then v := Unbound (other, level)
  | Con (_, args) -> List.iter (occurs id level) args
  | Arrow (a, b) -> occurs id level a; occurs id level b
  | Var _ | Generic _ -> ()

let rec unify a b =
  match (resolve a, resolve b) with
  | (Var v, Var w) when v == w -> ()
  | (Var ({ contents = Unbound (id, level) } as v), t)
  | (t, Var ({ contents = Unbound (id, level) } as v)) ->
    occurs id level t;
    v := Link t
  | (Con (c, xs), Con (d, ys)) when c = d -> List.iter2 unify xs ys
  | (Arrow (a, b), Arrow (c, d)) -> unify a c; unify b d
  | _ -> raise (Mismatch "different")

let rec rewrite leaf t =
  match resolve t with
  | Con (c, args) -> Con (c, List.map (rewrite leaf) args)
  | Arrow (a, b) ->
    let a = rewrite leaf a in
    Arrow (a, rewrite leaf b)
  | t -> leaf t

let generalise level =
  rewrite (function Var { contents = Unbound (id, l) } when l > level -> Generic id | t -> t)

let instantiate level t =
  let copies = ref [] in
  rewrite
    (function
      | Generic id ->
        (try List.assoc id !copies
         with Not_found ->
           let v = fresh level in
           copies := (id, v) :: !copies;
           v)
      | t -> t)
    t

let int = Con ("int", [])

let rec infer env level = function
  | Number _ -> int
  | Name x -> instantiate level (List.assoc x env)
  | Lambda (x, body) ->
    let parameter = fresh level in
    Arrow (parameter, infer ((x, parameter) :: env) level body)
  | Apply (f, argument) ->
    let f = infer env level f in
    let argument = infer env level argument in
    let result = fresh level in
    unify f (Arrow (argument, result));
    result
  | Let (x, bound, body) ->
    let t = generalise level (infer env (level + 1) bound) in
    infer ((x, t) :: env) level body

let show t =
  let names = Hashtbl.create 8 in
  let rec go t =
    match resolve t with
    | Con (c, []) -> c
    | Con (c, args) -> "(" ^ String.concat ", " (List.map go args) ^ ") " ^ c
    | Arrow (a, b) ->
      let a = go a in
      Printf.sprintf "(%s -> %s)" a (go b)
    | Var { contents = Unbound (id, _) } | Generic id ->
      if not (Hashtbl.mem names id) then Hashtbl.add names id (Hashtbl.length names);
      "'t" ^ string_of_int (Hashtbl.find names id)
    | Var _ -> assert false
  in
  go t

let ( @-> ) a b = Arrow (a, b)

let builtins =
  let a = Generic (-1) and b = Generic (-2) in
  let list t = Con ("list", [t]) and pair = Con ("pair", [a; b]) in
  [ ("pair", a @-> b @-> pair); ("first", pair @-> a); ("second", pair @-> b);
    ("nil", list a); ("cons", a @-> list a @-> list a); ("single", a @-> list a);
    ("map", (a @-> b) @-> list a @-> list b); ("plus", int @-> int @-> int);
    ("const", a @-> b @-> a); ("twice", (a @-> a) @-> a @-> a) ]

let rec random_term scope depth =
  let binder () = "x" ^ string_of_int depth in
  let part scope = random_term scope (depth - 1) in
  match if depth = 0 then rand 2 else 2 + rand 12 with
  | 0 -> Number depth
  | 1 | 2 -> Name (List.nth scope (rand (List.length scope)))
  | 3 | 4 | 5 -> let x = binder () in Lambda (x, part (x :: scope))
  | 6 | 7 | 8 ->
    let x = binder () and bound = part scope in
    Let (x, bound, part (x :: scope))
  | 9 -> Apply (Name (List.nth scope (rand (List.length scope))), Name "nil")
  | 10 -> Apply (Name "single", part scope)
  | _ ->
    let left = part scope in
    Apply (Apply (Name "pair", left), part scope)

let () =
  let terms = int_of_string Sys.argv.(1) in
  let typed = ref 0 and rejected = ref 0 and digest = ref 0 in
  for _ = 1 to terms do
    match infer builtins 0 (random_term (List.map fst builtins) 10) with
    | t ->
      incr typed;
      digest := mix !digest (String.length (show t))
    | exception Mismatch why ->
      incr rejected;
      digest := mix !digest (String.length why)
  done;
  Printf.printf "%d typed, %d rejected, %d variables, digest %d\n" !typed !rejected !counter !digest
