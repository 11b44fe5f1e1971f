let say name parts = print_endline (name ^ ": " ^ String.concat "|" parts)
let failing name f = say name [match f () with () -> "no failure" | exception e -> Printexc.to_string e]
let index = function None -> "-" | Some i -> string_of_int i
let s = "Hello, wide world"

let () =
  say "literals" [String.escaped "a\tb\n\\\"'\065\x41\o101\255\000\u{e9} \
                                  c"; {|raw\n"|}; {x|a|}b|x}; Char.escaped '\''; Char.escaped '"'; Char.escaped '\127'];
  say "build" [String.make 3 'z'; String.init 4 (fun i -> Char.chr (97 + i)); String.sub s 7 4; String.sub s 17 0; "a" ^ "" ^ "b"];
  say "case" [String.uppercase_ascii s; String.lowercase_ascii s; String.capitalize_ascii "élan"; String.uncapitalize_ascii s; String.capitalize_ascii ""];
  say "trim" (List.map String.trim [" \t a b\r\n"; ""; "   "; "x"]);
  say "split" (String.split_on_char ',' ",a,,bc," @ String.split_on_char ',' "");
  say "index" (List.map index [String.index_opt s 'w'; String.rindex_opt s 'w'; String.index_from_opt s 8 'w'; String.rindex_from_opt s 6 'w';
                               String.index_from_opt s 17 'w'; String.rindex_from_opt s (-1) 'H'; String.index_opt "" 'a']);
  say "tests" (List.map string_of_bool [String.contains s ','; String.contains_from s 6 ','; String.rcontains_from s 5 ',';
                                        String.for_all (fun c -> c < 'x') s; String.exists (( = ) '!') s; String.equal s s]);
  say "order" (List.map (fun (a, b) -> string_of_int (compare a b))
    [("a", "b"); ("ab", "a"); ("", ""); ("a\000", "a"); ("\255", "a"); ("abcdefghz", "abcdefgha"); ("b", "abcdefghij"); ("abcdefgh", "abcdefgh\000")]);
  say "iterate" [String.mapi (fun i c -> if i mod 2 = 0 then c else '_') s; String.fold_left (fun r c -> String.make 1 c ^ r) "" s;
                 string_of_int (String.fold_right (fun c n -> 3 * n + Char.code c) "abc" 0); String.of_seq (Seq.filter (( <> ) 'l') (String.to_seq s))];
  say "match" (List.map (function "" -> "empty" | "if" | "then" -> "keyword" | "a rather long pattern" -> "long" | _ -> "other")
                 [""; "then"; "thin"; "a rather long pattern"; "a rather long patterns"]);
  let b = Bytes.of_string s in
  let before = Bytes.to_string b in
  Bytes.set b 0 'J';
  Bytes.fill b 5 2 '-';
  Bytes.blit b 7 b 9 8;
  Bytes.blit_string "xyz" 1 b 2 2;
  Bytes.set_uint16_be b 15 0x4142;
  say "bytes" [before; Bytes.to_string b; Bytes.sub_string b 1 3; Bytes.to_string (Bytes.cat (Bytes.make 2 'a') (Bytes.extend b (-3) (-10)));
               string_of_int (Bytes.get_uint16_le b 15); string_of_int (String.get_int8 "\200" 0)];
  let buffer = Buffer.create 0 in
  for i = 1 to 40 do Buffer.add_char buffer (Char.chr (47 + i)) done;
  Buffer.add_buffer buffer buffer;
  Buffer.truncate buffer 45;
  Buffer.add_substring buffer s 7 4;
  Buffer.add_bytes buffer (Bytes.make 2 '!');
  say "buffer" [Buffer.contents buffer; Buffer.sub buffer 2 3; String.make 1 (Buffer.nth buffer 44); string_of_int (Buffer.length buffer)];
  Buffer.reset buffer;
  Buffer.add_string buffer "again";
  say "reset" [Buffer.contents buffer];
  failing "get" (fun () -> ignore s.[17]);
  failing "sub" (fun () -> ignore (String.sub s 10 8));
  failing "make" (fun () -> ignore (String.make (-1) ' '));
  failing "index" (fun () -> ignore (String.index s '?'));
  failing "index_from" (fun () -> ignore (String.index_from s 18 '?'));
  failing "chr" (fun () -> ignore (Char.chr 256));
  failing "set" (fun () -> Bytes.set b 17 ' ');
  failing "blit" (fun () -> Bytes.blit b 0 b 1 17);
  failing "blit_string" (fun () -> Bytes.blit_string s (-1) b 0 1);
  failing "fill" (fun () -> Bytes.fill b 1 17 ' ');
  failing "nth" (fun () -> ignore (Buffer.nth buffer 5));
  failing "add_substring" (fun () -> Buffer.add_substring buffer s 16 2)

(* Comparison goes a word at a time, and then by another path. *)
let () =
  let samples =
    List.concat_map (fun n -> let s = String.make n 'a' in [s; s ^ "\000"; s ^ "\255"])
      [0; 7; 8; 15; 16; 17; 40]
  in
  let b = Buffer.create 1 in
  List.iter (fun x ->
      List.iter (fun y -> Buffer.add_string b (if x = y then "=" else if x < y then "<" else ">")) samples;
      Buffer.add_string b "\n")
    samples;
  print_string (Buffer.contents b)
