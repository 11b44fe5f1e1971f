(* What every program and every other module can name without a prefix. A module
   that this file names sees only the definitions above that point. *)

(* Exceptions *)

exception Assert_failure = Assert_failure
exception Division_by_zero = Division_by_zero
exception Failure = Failure
exception Invalid_argument = Invalid_argument
exception Match_failure = Match_failure
exception Not_found = Not_found
exception Exit
exception End_of_file
exception Sys_error of string
exception Stack_overflow
exception Out_of_memory

external raise : exn -> 'a = "%raise"
external raise_notrace : exn -> 'a = "%raise"
let failwith message = raise (Failure message)
let invalid_arg message = raise (Invalid_argument message)

(* Comparison *)

external ( = ) : 'a -> 'a -> bool = "%equal"
external ( <> ) : 'a -> 'a -> bool = "%notequal"
external ( < ) : 'a -> 'a -> bool = "%less"
external ( <= ) : 'a -> 'a -> bool = "%lessequal"
external ( > ) : 'a -> 'a -> bool = "%greater"
external ( >= ) : 'a -> 'a -> bool = "%greaterequal"
external compare : 'a -> 'a -> int = "%compare"
external ( == ) : 'a -> 'a -> bool = "%eq"
external ( != ) : 'a -> 'a -> bool = "%noteq"

(* [compare a b = 0]: unlike [=], it finds a key that holds a NaN. *)
external _same : 'a -> 'a -> bool = "%same"

let min a b = if a <= b then a else b
let max a b = if a >= b then a else b

(* Booleans, functions and pairs *)

external not : bool -> bool = "%not"
external ( && ) : bool -> bool -> bool = "%sequand"
external ( || ) : bool -> bool -> bool = "%sequor"
external ( @@ ) : ('a -> 'b) -> 'a -> 'b = "%apply"
external ( |> ) : 'a -> ('a -> 'b) -> 'b = "%revapply"
let ignore _ = ()
let fst (x, _) = x
let snd (_, y) = y

type ('a, 'e) result = Ok of 'a | Error of 'e
type 'a lazy_t = 'a Lazy.t

(* Integers *)

external ( ~- ) : int -> int = "%neg"
external ( + ) : int -> int -> int = "%add"
external ( - ) : int -> int -> int = "%sub"
external ( * ) : int -> int -> int = "%mul"
external ( / ) : int -> int -> int = "%div"
external ( mod ) : int -> int -> int = "%mod"
external ( land ) : int -> int -> int = "%and"
external ( lor ) : int -> int -> int = "%or"
external ( lxor ) : int -> int -> int = "%xor"
external ( lsl ) : int -> int -> int = "%lsl"
external ( lsr ) : int -> int -> int = "%lsr"
external ( asr ) : int -> int -> int = "%asr"
let ( ~+ ) (n : int) = n
let succ n = n + 1
let pred n = n - 1
let abs n = if n < 0 then -n else n
let lnot n = n lxor -1
let max_int = 0x3fff_ffff_ffff_ffff
let min_int = -0x4000_0000_0000_0000

(* References and lists *)

type 'a ref = { mutable contents : 'a }

let ref contents = { contents }
let ( ! ) r = r.contents
let ( := ) r x = r.contents <- x
let incr r = r.contents <- r.contents + 1
let decr r = r.contents <- r.contents - 1
let rec ( @ ) a b = match a with [] -> b | x :: rest -> x :: (rest @ b)

(* Folds over the indices below [count], for arrays and strings. *)
let _fold_up count f init =
  let acc = ref init in
  for i = 0 to count - 1 do acc := f !acc i done;
  !acc

let _fold_down count f init =
  let acc = ref init in
  for i = count - 1 downto 0 do acc := f i !acc done;
  !acc

(* Floats *)

external ( ~-. ) : float -> float = "%fneg"
external ( +. ) : float -> float -> float = "%fadd"
external ( -. ) : float -> float -> float = "%fsub"
external ( *. ) : float -> float -> float = "%fmul"
external ( /. ) : float -> float -> float = "%fdiv"
external float_of_int : int -> float = "%float_of_int"
external float : int -> float = "%float_of_int"
external int_of_float : float -> int = "%int_of_float"
external truncate : float -> int = "%int_of_float"
external sqrt : float -> float = "llvm.sqrt"
external abs_float : float -> float = "llvm.fabs"
external floor : float -> float = "llvm.floor"
external ceil : float -> float = "llvm.ceil"
external copysign : float -> float -> float = "llvm.copysign"
external ( ** ) : float -> float -> float = "pow" [@@noalloc]
external mod_float : float -> float -> float = "fmod" [@@noalloc]
external hypot : float -> float -> float = "hypot" [@@noalloc]
external atan2 : float -> float -> float = "atan2" [@@noalloc]
external exp : float -> float = "exp" [@@noalloc]
external expm1 : float -> float = "expm1" [@@noalloc]
external log : float -> float = "log" [@@noalloc]
external log10 : float -> float = "log10" [@@noalloc]
external log1p : float -> float = "log1p" [@@noalloc]
external cos : float -> float = "cos" [@@noalloc]
external sin : float -> float = "sin" [@@noalloc]
external tan : float -> float = "tan" [@@noalloc]
external acos : float -> float = "acos" [@@noalloc]
external asin : float -> float = "asin" [@@noalloc]
external atan : float -> float = "atan" [@@noalloc]
external cosh : float -> float = "cosh" [@@noalloc]
external sinh : float -> float = "sinh" [@@noalloc]
external tanh : float -> float = "tanh" [@@noalloc]
external acosh : float -> float = "acosh" [@@noalloc]
external asinh : float -> float = "asinh" [@@noalloc]
external atanh : float -> float = "atanh" [@@noalloc]
external ldexp : float -> int -> float = "ml_ldexp" [@@noalloc]
external _exponent : float -> int = "ml_exponent" [@@noalloc]
external _round_to_zero : float -> float = "llvm.trunc"

let ( ~+. ) (x : float) = x
let infinity = 1e999
let neg_infinity = -1e999
let nan = abs_float (infinity -. infinity)
let max_float = 1.7976931348623157e308
let min_float = 2.2250738585072014e-308
let epsilon_float = 2.220446049250313e-16
let frexp x = let e = _exponent x in (ldexp x (-e), e)

let modf x =
  let whole = _round_to_zero x in
  (copysign (if whole = x then 0.0 else x -. whole) x, whole)

type fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan

let classify_float x =
  if x <> x then FP_nan
  else if x = 0.0 then FP_zero
  else if abs_float x = infinity then FP_infinite
  else if abs_float x < min_float then FP_subnormal
  else FP_normal

(* Characters and strings *)

external int_of_char : char -> int = "%identity"
external _unsafe_chr : int -> char = "%identity"
external _length : string -> int = "%length"
external _create : int -> bytes = "%create"
external _blit : string -> int -> bytes -> int -> int -> unit = "%blit"
external _freeze : bytes -> string = "%identity"

let char_of_int n = if n land 255 = n then _unsafe_chr n else invalid_arg "char_of_int"

(* Raises unless [count] items from [start] lie within [length]. *)
let _check_range name length start count =
  if start lor count < 0 || start > length - count then invalid_arg name

let[@inline never] ( ^ ) a b =
  let joined = _create (_length a + _length b) in
  _blit a 0 joined 0 (_length a);
  _blit b 0 joined (_length a) (_length b);
  _freeze joined

let _required name = function Some x -> x | None -> failwith name

let string_of_bool b = if b then "true" else "false"
let bool_of_string_opt = function "true" -> Some true | "false" -> Some false | _ -> None

let bool_of_string s =
  match bool_of_string_opt s with Some b -> b | None -> invalid_arg "bool_of_string"

let string_of_int n = Numerals.decimal n
let int_of_string_opt s = Numerals.parse_int s
let int_of_string s = _required "int_of_string" (int_of_string_opt s)
let string_of_float x = Numerals.with_point (Numerals.float 'g' 12 x)
let float_of_string_opt s = Numerals.parse_float s
let float_of_string s = _required "float_of_string" (float_of_string_opt s)

(* Formats. The compiler turns a literal of this type into calls of Formatting,
   and Buffer.t is the same type as a sink. *)

type sink = { mutable _bytes : bytes; mutable _used : int; _initial : int; mutable _flush : bool }
type ('a, 'b, 'c, 'd) format4 = (sink -> ('b -> 'c) -> unit) -> ((sink -> unit) -> 'd) -> 'a
type ('a, 'b, 'c) format = ('a, 'b, 'c, 'c) format4
type ('a, 'b, 'c, 'd, 'e, 'f) format6 = ('a, 'b, 'c, 'f) format4

let format_of_string (format : ('a, 'b, 'c, 'd) format4) = format

let ( ^^ ) (a : ('a, 'b, 'c, 'd) format4) (b : ('d, 'b, 'c, 'e) format4) : ('a, 'b, 'c, 'e) format4 =
  fun custom k -> a custom (fun first -> b custom (fun second -> k (fun sink -> first sink; second sink)))

(* Input and output *)

type in_channel = Channel.in_channel
type out_channel = Channel.out_channel

let stdin = { Channel.source = 0 }
let stdout = { Channel.target = 1 }
let stderr = { Channel.target = 2 }

type open_flag =
  | Open_rdonly | Open_wronly | Open_append | Open_creat | Open_trunc | Open_excl
  | Open_binary | Open_text | Open_nonblock

let open_out_gen (flags : open_flag list) permissions path =
  { Channel.target = Channel.open_file "w" flags permissions path }

let open_out path = open_out_gen [Open_wronly; Open_creat; Open_trunc] 0o666 path
let open_out_bin path = open_out_gen [Open_wronly; Open_creat; Open_trunc; Open_binary] 0o666 path
let seek_out (c : out_channel) position = Channel.seek c.target position
let pos_out (c : out_channel) = Channel.position c.target
let out_channel_length c = Channel.flush c; Channel.length c.target
let close_out c = Channel.close_output c
let close_out_noerr c = try close_out c with Sys_error _ -> ()
let flush c = Channel.flush c
let flush_all () = Channel.flush_all ()
let output_string c s = Channel.write c s 0 (_length s)
let output_bytes c b = output_string c (_freeze b)
let output_byte c n = Channel.write_byte c n
let output_char c ch = output_byte c (int_of_char ch)

let output_binary_int c n = for i = 3 downto 0 do output_byte c (n asr (8 * i)) done

let output_substring c s start count =
  _check_range "output_substring" (_length s) start count;
  Channel.write c s start count

let output c b start count =
  _check_range "output" (_length (_freeze b)) start count;
  Channel.write c (_freeze b) start count

let _end_line c = output_char c '\n'; flush c

let print_string s = output_string stdout s
let print_bytes b = output_bytes stdout b
let print_char c = output_char stdout c
let print_int n = print_string (string_of_int n)
let print_float x = print_string (string_of_float x)
let print_newline () = _end_line stdout
let print_endline s = print_string s; print_newline ()

let prerr_string s = output_string stderr s
let prerr_bytes b = output_bytes stderr b
let prerr_char c = output_char stderr c
let prerr_int n = prerr_string (string_of_int n)
let prerr_float x = prerr_string (string_of_float x)
let prerr_newline () = _end_line stderr
let prerr_endline s = prerr_string s; prerr_newline ()

let open_in_gen (flags : open_flag list) permissions path =
  { Channel.source = Channel.open_file "r" flags permissions path }

let open_in path = open_in_gen [] 0 path
let open_in_bin path = open_in_gen [Open_binary] 0 path
let seek_in (c : in_channel) position = Channel.seek c.source position
let pos_in (c : in_channel) = Channel.position c.source
let close_in c = Channel.close_input c
let close_in_noerr c = try close_in c with Sys_error _ -> ()
let in_channel_length (c : in_channel) = Channel.length c.source
let input_byte c = match Channel.read_byte c with -1 -> raise End_of_file | n -> n
let input_char c = _unsafe_chr (input_byte c)
let input_line c = match Channel.read_line c with Some line -> line | None -> raise End_of_file

let input_binary_int c = (_fold_up 4 (fun n _ -> (n lsl 8) lor input_byte c) 0 lsl 31) asr 31

let input c b start count =
  _check_range "input" (_length (_freeze b)) start count;
  Channel.read c b start count

let really_input c b start count =
  _check_range "really_input" (_length (_freeze b)) start count;
  if Channel.read c b start count < count then raise End_of_file

let really_input_string c count =
  if count < 0 then invalid_arg "Bytes.create";
  let b = _create count in
  really_input c b 0 count;
  _freeze b

let read_line () = flush stdout; input_line stdin
let read_int () = int_of_string (read_line ())
let read_int_opt () = int_of_string_opt (read_line ())
let read_float () = float_of_string (read_line ())
let read_float_opt () = float_of_string_opt (read_line ())

(* Leaving *)

external _terminate : int -> unit = "ml_exit"

let _exit_actions : (unit -> unit) list Atomic.t = { contents = [] }
let at_exit action = Atomic._push _exit_actions action

let rec _run_exit_actions () =
  match Atomic._pop _exit_actions with
  | Some action -> action (); _run_exit_actions ()
  | None -> ()

let exit status =
  _run_exit_actions ();
  _terminate status;
  raise Exit
