let failing name f = print_endline (name ^ ": " ^ match f () with () -> "no failure" | exception e -> Printexc.to_string e)

let () =
  at_exit (fun () -> print_endline "registered first, run last");
  at_exit (fun () -> print_string "not flushed by hand; ");
  let path = Sys.executable_name ^ " data.txt" in
  let out = open_out_bin path in
  output_string out "one\n\nnul\000inside\r\n";
  Printf.fprintf out "%s\n" (String.make 1000 'x');
  output_char out 'a';
  output_byte out (256 + 98);
  output_substring out "-cd-" 1 2;
  close_out out;
  close_out out;
  failing "write after close" (fun () -> output_string out "more");
  let input = open_in_bin path in
  Printf.printf "%d bytes, then %C %S\n" (in_channel_length input) (input_char input) (really_input_string input 2);
  (try while true do let line = input_line input in Printf.printf "%d %S\n" (String.length line) (String.sub line 0 (min 12 (String.length line))) done
   with End_of_file -> print_endline "end");
  failing "byte at the end" (fun () -> ignore (input_byte input));
  close_in input;
  print_endline (string_of_int (String.length (In_channel.with_open_bin path In_channel.input_all)));
  Sys.remove path;
  print_endline (string_of_bool (Sys.file_exists path));
  failing "missing" (fun () -> ignore (open_in "no such file"));
  failing "no variable" (fun () -> ignore (Sys.getenv "STILLPOINT_UNSET"));
  failing "empty input" (fun () -> ignore (read_line ()));
  exit 0
