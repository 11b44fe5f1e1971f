let failing name f = print_endline (name ^ ": " ^ match f () with () -> "no failure" | exception e -> Printexc.to_string e)

let () =
  let path = Sys.executable_name ^ ".lines" in
  let write flags text = Out_channel.with_open_gen (Open_binary :: flags) 0o644 path (fun c -> output_string c text) in
  (* Lines of NULs that end around the edge of the first buffer, with a newline and without. *)
  for length = 125 to 128 do
    write [Open_wronly; Open_creat; Open_trunc] (String.make length '\000' ^ "\n");
    write [Open_append] (String.make length '\000');
    List.iter (fun l -> Printf.printf "%d " (String.length l)) (In_channel.with_open_bin path In_channel.input_lines)
  done;
  let c = open_out_bin path in
  output_string c "abcdefg";
  seek_out c 1;
  output_binary_int c (-2);
  Printf.printf "%d %d " (pos_out c) (out_channel_length c);
  close_out c;
  let c = open_in_bin path in
  seek_in c 1;
  let n = input_binary_int c in
  Printf.printf "%d %d\n" n (pos_in c);
  close_in c;
  Sys.remove path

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
