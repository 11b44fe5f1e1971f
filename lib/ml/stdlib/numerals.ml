(* Numbers to and from text, for Stdlib and Formatting. *)

external set : bytes -> int -> char -> unit = "%unsafe_set"
external get : string -> int -> char = "%unsafe_get"
external print_float : bytes -> char -> int -> float -> int = "ml_print_float" [@@noalloc]
external scan_float : string -> int -> float ref -> bool = "ml_scan_float" [@@noalloc]

(* Decimal digits are taken from the negated magnitude, which min_int has too. *)
let decimal_length n =
  let rec count length rest = if rest > -10 then length else count (length + 1) (rest / 10) in
  if n < 0 then count 2 n else count 1 (-n)

(* Writes the [decimal_length n] characters that end before [stop]. *)
let write_decimal text stop n =
  let rec digits i rest =
    set text i (_unsafe_chr (48 - rest mod 10));
    if rest <= -10 then digits (i - 1) (rest / 10) else if n < 0 then set text (i - 1) '-'
  in
  digits (stop - 1) (if n < 0 then n else -n)

let[@inline never] decimal n =
  let length = decimal_length n in
  let text = _create length in
  write_decimal text length n;
  _freeze text

(* The 63 bits of [n] as an unsigned number in an even [base]. *)
let unsigned alphabet base n =
  let quotient n = (n lsr 1) / (base / 2) in
  let rec build length n =
    let rest = quotient n in
    let (text, i) = if rest = 0 then (_create length, 0) else build (length + 1) rest in
    set text i (get alphabet (n - rest * base));
    (text, i + 1)
  in
  _freeze (fst (build 1 n))

(* As C's printf gives it, for the conversions a, e, E, f, g and G. *)
let[@inline never] float conversion precision x =
  let rec attempt room =
    let scratch = _create room in
    let length = print_float scratch conversion precision x in
    if length > room then attempt length
    else begin
      let text = _create length in
      _blit (_freeze scratch) 0 text 0 length;
      _freeze text
    end
  in
  attempt 31

(* Makes a float that looks like an integer look like a float. *)
let with_point s =
  let rec integral i =
    i = _length s || (match get s i with '0' .. '9' | '-' -> integral (i + 1) | _ -> false)
  in
  if integral 0 then s ^ "." else s

let digit_value = function
  | '0' .. '9' as c -> int_of_char c - 48
  | 'a' .. 'f' as c -> int_of_char c - 87
  | 'A' .. 'F' as c -> int_of_char c - 55
  | _ -> 16

(* The digits from [start] on, as an unsigned 63-bit number. *)
let parse_digits s start base =
  let below a b = a + min_int < b + min_int in
  let largest = max_int / (base / 2) in
  let rec from i n =
    if i = _length s then Some n
    else if get s i = '_' && i > start then from (i + 1) n
    else
      let digit = digit_value (get s i) in
      let next = n * base + digit in
      if digit >= base || below largest n || below next digit then None else from (i + 1) next
  in
  if start < _length s then from start 0 else None

(* Reading one past the end is safe: a NUL follows every string. *)
let[@inline never] parse_int s =
  let negative = get s 0 = '-' in
  let start = if negative || get s 0 = '+' then 1 else 0 in
  let prefixed_base =
    match if get s start = '0' then get s (start + 1) else ' ' with
    | 'x' | 'X' -> 16
    | 'o' | 'O' -> 8
    | 'b' | 'B' -> 2
    | 'u' | 'U' -> 10
    | _ -> 0
  in
  let plain = prefixed_base = 0 in
  match if plain then parse_digits s start 10 else parse_digits s (start + 2) prefixed_base with
  | Some n when n >= 0 || not plain || (negative && n = min_int) -> Some (if negative then -n else n)
  | _ -> None

let[@inline never] parse_float s =
  let bare = _create (_length s) and length = ref 0 in
  for i = 0 to _length s - 1 do
    if get s i <> '_' then (set bare !length (get s i); incr length)
  done;
  let result = ref 0.0 in
  if scan_float (_freeze bare) !length result then Some !result else None
