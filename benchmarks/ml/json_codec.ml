(* Prints random JSON documents, tokenises and parses them again, and queries the result. *)

type json =
  | Null
  | Bool of bool
  | Int of int
  | Text of string
  | Items of json list
  | Fields of (string * json) list

type token = Symbol of char | Literal of json | End

exception Syntax of int

let seed = ref 8259

let rand bound =
  seed := (!seed * 1103515245 + 12345) land 0x7fffffff;
  (!seed lsr 7) mod bound

let mix acc x = (acc * 31 + x) mod 1_000_000_007

let keys = [| "id"; "name"; "tags"; "price"; "owner"; "children"; "note"; "enabled"; "created_at" |]

let rec random_json depth =
  match rand (if depth = 0 then 6 else 10) with
  | 0 -> if rand 2 = 0 then Null else Bool (rand 2 = 0)
  | 1 | 2 | 3 -> Int (rand 200000 - 1000)
  | 4 | 5 -> Text (String.init (rand 24) (fun _ -> "etaoin shrdlu\"cmfw\n".[rand 19]))
  | 6 -> Items (List.init (rand 8) (fun _ -> random_json (depth - 1)))
  | _ ->
    let first = rand 9 in
    Fields (List.init (1 + rand 7) (fun i -> (keys.((first + i) mod 9), random_json (depth - 1))))

let print json =
  let out = Buffer.create 256 in
  let quoted s =
    Buffer.add_char out '"';
    String.iter
      (function
        | '"' -> Buffer.add_string out "\\\""
        | '\n' -> Buffer.add_string out "\\n"
        | c -> Buffer.add_char out c)
      s;
    Buffer.add_char out '"'
  in
  let sequence opening closing item items =
    Buffer.add_char out opening;
    List.iteri (fun i x -> if i > 0 then Buffer.add_string out ", "; item x) items;
    Buffer.add_char out closing
  in
  let rec value = function
    | Null -> Buffer.add_string out "null"
    | Bool b -> Buffer.add_string out (string_of_bool b)
    | Int n -> Buffer.add_string out (string_of_int n)
    | Text s -> quoted s
    | Items items -> sequence '[' ']' value items
    | Fields fields ->
      sequence '{' '}' (fun (key, v) -> quoted key; Buffer.add_string out ": "; value v) fields
  in
  value json;
  Buffer.contents out

type lexer = { text : string; mutable position : int; mutable token : token }

let span lexer accept =
  let start = lexer.position in
  while lexer.position < String.length lexer.text && accept lexer.text.[lexer.position] do
    lexer.position <- lexer.position + 1
  done;
  String.sub lexer.text start (lexer.position - start)

let next_char lexer =
  lexer.position <- lexer.position + 1;
  lexer.text.[lexer.position - 1]

let rec quoted_text lexer out =
  match next_char lexer with
  | '"' -> Buffer.contents out
  | '\\' ->
    Buffer.add_char out (match next_char lexer with 'n' -> '\n' | c -> c);
    quoted_text lexer out
  | c -> Buffer.add_char out c; quoted_text lexer out

let rec scan lexer =
  if lexer.position = String.length lexer.text then End
  else
    match lexer.text.[lexer.position] with
    | ' ' -> ignore (next_char lexer); scan lexer
    | '[' | ']' | '{' | '}' | ',' | ':' -> Symbol (next_char lexer)
    | '"' -> ignore (next_char lexer); Literal (Text (quoted_text lexer (Buffer.create 16)))
    | '-' | '0' .. '9' ->
      Literal (Int (int_of_string (span lexer (fun c -> c = '-' || (c >= '0' && c <= '9')))))
    | _ ->
      (match span lexer (fun c -> c >= 'a' && c <= 'z') with
       | "null" -> Literal Null
       | "true" -> Literal (Bool true)
       | "false" -> Literal (Bool false)
       | _ -> raise (Syntax lexer.position))

let parse text =
  let lexer = { text; position = 0; token = End } in
  let advance () =
    let token = lexer.token in
    lexer.token <- scan lexer;
    token
  in
  let accept c = lexer.token = Symbol c && (ignore (advance ()); true) in
  let rec until closing item =
    if accept closing then []
    else
      let x = item () in
      ignore (accept ',');
      x :: until closing item
  in
  let rec value () =
    match advance () with
    | Literal v -> v
    | Symbol '[' -> Items (until ']' value)
    | Symbol '{' -> Fields (until '}' field)
    | Symbol _ | End -> raise (Syntax lexer.position)
  and field () =
    match advance () with
    | Literal (Text key) when accept ':' -> (key, value ())
    | _ -> raise (Syntax lexer.position)
  in
  ignore (advance ());
  value ()

let rec total_price = function
  | Fields fields ->
    let own = match List.assoc_opt "price" fields with Some (Int n) -> n | _ -> 0 in
    List.fold_left (fun sum (_, v) -> sum + total_price v) own fields
  | Items items -> List.fold_left (fun sum v -> sum + total_price v) 0 items
  | Null | Bool _ | Int _ | Text _ -> 0

let () =
  let documents = int_of_string Sys.argv.(1) in
  let cache = Array.make 64 Null in
  let bytes = ref 0 and digest = ref 0 in
  for i = 1 to documents do
    let original = Items (List.init 40 (fun _ -> random_json 5)) in
    let text = print original in
    let parsed = parse text in
    assert (parsed = original);
    bytes := !bytes + String.length text;
    cache.(i mod 64) <- parsed;
    digest := mix !digest (total_price cache.(rand 64))
  done;
  Printf.printf "%d bytes, digest %d\n" !bytes !digest
