(* Precedence, literals, modules and the less common forms of syntax. (* "*)" *) *)

let show = Printf.printf "%d\n"

module Geometry = struct
  type point = { x : int; y : int }
  type shape = Dot of point | Line of point * point
  let ( + ) a b = { x = a.x + b.x; y = a.y + b.y }
  module Origin = struct let point = { x = 0; y = 0 } end
  exception Degenerate of shape
end

module G = Geometry
module More = struct include G let unit = { x = 1; y = 1 } end

let width = function G.(Dot _) -> 0 | G.(Line ({ x = a; _ }, { x = b; _ })) -> b - a
let height G.{ y; _ } = y

let () =
  show (width G.(Line (Origin.point, More.unit + More.unit)));
  show (height (let open More in unit + { unit with y = 5 }));
  show (try raise G.(Degenerate (Dot More.unit)) with More.Degenerate s -> width s);
  show (1 + 2 * 3 lsl 1 - -4 / 2 mod 3 lor 16);
  show (0xf_f + 0o17 + 0b101 + 1_000 + Char.code '\n' + Char.code '\x41' + Char.code '\065');
  show (max_int + 1 - min_int + (-7) / 2 + (-7) mod 2 + (-1) lsr 62 + (-8) asr 1);
  show (int_of_float (2. ** 3. ** 2. -. -1e1 +. 0x1p4));
  print_endline ({|raw "\n"|} ^ {id|a|}b|id} ^ "\t\"\u{41}\
                 joined")

let ( let* ) = Option.bind
let ( let+ ) o f = Option.map f o
let ( and+ ) a b = match a, b with Some a, Some b -> Some (a, b) | _ -> None
let ( |? ) o default = match o with Some x -> x | None -> default
let ( !! ) r = !(!r)
let ( @+ ) a b = a - b
let ( >>> ) f g x = g (f x)

let () =
  let sum a b c =
    let* a = int_of_string_opt a in
    let+ b = int_of_string_opt b and+ c = int_of_string_opt c and+ d = Some 1 in
    a + b + c + d
  in
  show (sum "1" "20" "300" |? -1);
  show (sum "1" "x" "3" |? -1);
  show !!(ref (ref 3));
  show (10 @+ 4 @+ 1);
  show ((succ >>> ( * ) 2 >>> ( ~- )) 4)
;;
let a, b = 1, 2 in
let a = b and b = a in
show (10 * a + b);;

for i = 3 downto 2 do if i > 2 then show i else begin show (-i); end done

type ('a, 'b) pair = 'a * 'b
and 'a twin = ('a, 'a) pair [@@ocaml.warning "-34"]

let[@inline] swap ((a, b) : 'a twin) : 'a twin = b, a
let spread (a, b, c, d, e) = a + b * c - String.length d + List.length e
let rec countdown (n, a, b, c) = if n = 0 then a + b + c else countdown (n - 1, b, c, a + 1)

let () =
  show (fst (swap (1, 2)));
  let whole = (1, 2, 3, "four", [5]) in
  List.iter (fun t -> show (spread t)) [whole; (0, 0, 0, "", [])];
  show (countdown (1_000_000, 0, 0, 0))

module _ = struct
  let ( .%() ) table key = Hashtbl.find table key
  let ( .%()<- ) table key value = Hashtbl.replace table key value
  let ( .@[] ) grid (row, column) = grid.(row).(column)
  let ( let* ) = Option.bind

  let () =
    let t = Hashtbl.create 1 and found = Option.Some [| [| 1; 2 |] |] in
    t.%("a") <- __LINE__;
    ignore (let* found in Some (t.%("b") <- t.%("a") + found.@[0, 1]));
    try Printf.printf "%d\n" t.%("b"); t.%("c") |> print_int with Stdlib.Not_found -> print_endline "absent"
end
