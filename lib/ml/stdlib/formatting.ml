(* What the compiler calls for each piece of a format. A conversion takes its
   letter, flags, width (0 for none) and precision (-1 for none). *)

let left_flag = 1
let zero_flag = 2
let plus_flag = 4
let space_flag = 8
let alternate_flag = 16
let has flags flag = flags land flag <> 0

let[@inline never] literal sink s = if _length s = 1 then Buffer.add_char sink s.[0] else Buffer.add_string sink s
let flush sink = sink._flush <- true
let repeat sink c count = for _ = 1 to count do Buffer.add_char sink c done

(* Zeros go between the prefix and the body, and spaces outside both. *)
let[@inline never] pad sink flags width prefix body =
  let room = abs width - _length prefix - _length body in
  let left = has flags left_flag || width < 0 and zeros = has flags zero_flag in
  if not (left || zeros) then repeat sink ' ' room;
  Buffer.add_string sink prefix;
  if zeros && not left then repeat sink '0' room;
  Buffer.add_string sink body;
  if left then repeat sink ' ' room

let text sink flags width s =
  if width = 0 then Buffer.add_string sink s else pad sink (flags land left_flag) width "" s

let[@inline never] string sink conversion flags width (_ : int) s =
  text sink flags width (if conversion = 'S' then "\"" ^ String.escaped s ^ "\"" else s)

let char sink conversion (_ : int) (_ : int) (_ : int) c =
  if conversion = 'C' then Buffer.add_string sink ("'" ^ Char.escaped c ^ "'")
  else Buffer.add_char sink c

let bool sink (_ : char) flags width (_ : int) b = text sink flags width (string_of_bool b)

let split_sign flags s =
  if s.[0] = '-' then ("-", String._slice s 1 (_length s - 1))
  else ((if has flags plus_flag then "+" else if has flags space_flag then " " else ""), s)

let rec in_threes digits =
  let lead = _length digits - 3 in
  if lead <= 0 then digits
  else in_threes (String._slice digits 0 lead) ^ "_" ^ String._slice digits lead 3

let styled_int sink conversion flags width precision n =
  let alternate = has flags alternate_flag in
  let marked prefix digits = ((if alternate && n <> 0 then prefix else ""), digits) in
  let grouped (sign, digits) = (sign, if alternate then in_threes digits else digits) in
  let (prefix, digits) =
    match conversion with
    | 'x' -> marked "0x" (Numerals.unsigned "0123456789abcdef" 16 n)
    | 'X' -> marked "0X" (Numerals.unsigned "0123456789ABCDEF" 16 n)
    | 'o' -> marked "0" (Numerals.unsigned "01234567" 8 n)
    | 'u' -> grouped ("", Numerals.unsigned "0123456789" 10 n)
    | _ -> grouped (split_sign flags (Numerals.decimal n))
  in
  if precision < 0 then pad sink flags width prefix digits
  else
    let zeros = String.make (max 0 (precision - _length digits)) '0' in
    pad sink (flags land left_flag) width prefix (zeros ^ digits)

let decimal sink width n =
  let length = Numerals.decimal_length n in
  repeat sink ' ' (width - length);
  let at = Buffer._extend sink length in
  Numerals.write_decimal sink._bytes (at + length) n

let[@inline never] int sink conversion flags width precision n =
  if conversion = 'd' && flags = 0 && width >= 0 && precision < 0 then decimal sink width n
  else styled_int sink conversion flags width precision n

let float_text conversion precision x =
  let digits default = if precision < 0 then default else precision in
  match conversion with
  | ('F' | 'h') when x <> x -> "nan"
  | ('F' | 'h') when x = infinity -> "infinity"
  | 'F' when x = neg_infinity -> "neg_infinity"
  | 'h' when x = neg_infinity -> "-infinity"
  | 'F' -> Numerals.with_point (Numerals.float 'g' (digits 12) x)
  | 'h' -> Numerals.float 'a' precision x
  | _ -> Numerals.float conversion (digits 6) x

let[@inline never] float sink conversion flags width precision x =
  let (sign, digits) = split_sign flags (float_text conversion precision x) in
  pad sink flags width sign digits
