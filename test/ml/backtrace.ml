(* RUN: %stillc -g -O0 %s -o %t.0 && %run %t.0 2>&1 | FileCheck %s
   RUN: %stillc -g -O2 %s -o %t.2 && %run %t.2 2>&1 | FileCheck %s
   RUN: not %run %t.2 overflow 2>&1 | FileCheck %s --check-prefix=OVERFLOW
   RUN: not %run %t.2 raise now 2>&1 | FileCheck %s --check-prefix=UNCAUGHT
   RUN: gdb -batch -ex 'break still_print_backtrace' -ex run -ex backtrace %t.0 | FileCheck %s
*)

external backtrace : unit -> unit = "still_print_backtrace"

(* CHECK: Backtrace.inner {{.*}}backtrace.ml:[[#@LINE+3]]
   CHECK: Backtrace.inner {{.*}}backtrace.ml:[[#@LINE+3]]
*)
let rec inner n = if n = 0 then (backtrace (); 1) else
    Array.length Sys.argv lxor inner (n - 1) / 2

(* UNCAUGHT: Fatal error: exception Invalid_argument("index out of bounds")
   UNCAUGHT: Backtrace.third at {{.*}}backtrace.ml:[[#@LINE+2]]
*)
let[@inline never] third () = Sys.argv.(3)
let () = if Array.length Sys.argv > 2 then print_string (third ())

(* OVERFLOW: stack overflow
   OVERFLOW: Backtrace.endless at {{.*}}backtrace.ml:[[#@LINE+2]]
*)
let rec endless n = endless (n + 1) / n

(* CHECK: Backtrace.(toplevel){{.*}}backtrace.ml:[[#@LINE+2]]
*)
let () = print_int (if Array.length Sys.argv > 1 then endless 1 else inner (Array.length Sys.argv))
