open Printf

let () =
  List.iter (fun n -> printf "[%d|%5d|%-5d|%05d|%+d|% d|%.3d|%8.3d|%x|%#x|%08X|%o|%#o|%u|%#d|%i]\n" n n n n n n n n n n n n n n n n)
    [0; 42; -42; 1234567; max_int; min_int];
  List.iter (fun x -> printf "[%f|%.0f|%.2f|%10.3f|%-10.1f|%010.2f|%+.1f|%e|%.2E|%g|%G|%F]\n" x x x x x x x x x x x x)
    [0.0; 2.5; -1234.56789; 1e-5; 1e22; infinity];
  printf "%.60f %f\n" 0.1 1e60;
  printf "[%s|%8s|%-8s|%S|%c|%C|%b|%6B|%%|100%%]\n%!" "a" "right" "left" "q\"\n" 'c' '\n' true false;
  printf "[%*d|%-*d|%*d|%.*f|%*s]\n" 4 1 4 2 (-4) 3 2 3.14159 3 "x";
  let partial = sprintf "%s=%d" "key" in
  print_endline (partial 1 ^ "," ^ partial 2);
  let later = printf "%s then %d\n" "first" in
  print_endline "nothing yet";
  later 2;
  let buffer = Buffer.create 1 in
  List.iteri (bprintf buffer "%d:%s;") ["a"; "b"];
  fprintf stdout "%s%s\n" (Buffer.contents buffer) (sprintf "");
  let fail format = ksprintf failwith format in
  (try fail "bad %s at %d" "token" 7 with Failure message -> print_endline message);
  let log enabled format = if enabled then fprintf stdout format else ifprintf stdout format in
  log false "hidden %d\n" 1;
  log true "shown %d\n" 2;
  printf (if Buffer.length buffer > 0 then "one %d\n" else "other %d\n") 3;
  print_int 1; print_char ' '; print_float 2.0; print_string " three"; print_bytes (Bytes.make 1 '!'); print_newline ()

(* Printers of the program's own. *)
let () =
  let pair print out (a, b) = Printf.fprintf out "(%a, %a)" print a print b in
  Printf.printf "%d %a%t %s\n" 1 (pair output_string) ("a", "b") (fun _ -> print_char '!') "end";
  print_endline (Printf.sprintf "<%a|%t>" (fun () -> string_of_int) 7 (fun () -> "t"));
  let b = Buffer.create 1 in
  Printf.bprintf b "[%a]" Buffer.add_char 'c';
  Printf.ifprintf stdout "%a" (fun _ -> print_string) "never";
  print_endline (Buffer.contents b);
  Printf.printf "%.0f %.0f %.20f %g %g %.0g %f %.1f\n" 0.5 1.5 0.1 1e-5 123456789. 25. nan 1e40

let () =
  let line format = Printf.printf ("[%s] " ^^ format ^^ "\n") "log" in
  line "%d and %a" 1 output_string "two";
  line "nothing"
