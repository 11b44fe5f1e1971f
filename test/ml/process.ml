(* Standard input, arguments and the ways to end, from a file as people save them.
   RUN: rm -rf %t && mkdir -p '%t/a b' && cd '%t/a b'
   RUN: sed 's/$/\r/' %s | head -c -2 > process.ml && %stillc process.ml -o process

   RUN: printf '1\n2\n39' | (%run ./process exit || echo "status $?") 2>&1 | FileCheck %s --check-prefix=EXIT
   EXIT: 42 bye
   EXIT: {{^}}status 3

   RUN: (%run ./process raise < /dev/null || echo "status $?") 2>&1 | FileCheck %s --check-prefix=RAISE
   RAISE: 0 bye Fatal error: exception Process.Trouble(1, "two")
   RAISE: {{^}}status 2
*)
exception Trouble of int * string

let rec total sum = match read_int () with n -> total (sum + n) | exception End_of_file -> sum

let () =
  at_exit (fun () -> print_string " bye ");
  print_int (total 0);
  if Sys.argv.(1) = "exit" then exit 3 else raise (Trouble (1, "two"))
