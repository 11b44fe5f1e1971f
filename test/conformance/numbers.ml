let ints name l = print_endline (name ^ ": " ^ String.concat " " (List.map string_of_int l))
let floats name l = print_endline (name ^ ": " ^ String.concat " " (List.map string_of_float l))
let failing name f = print_endline (name ^ ": " ^ match f () with n -> string_of_int n | exception e -> Printexc.to_string e)

(* Keeps the optimiser from seeing the operands. *)
let zero = Array.length Sys.argv - 1
let big = max_int + zero and small = min_int + zero

let () =
  ints "literals" [0x7f; 0o17; 0b101; 1_000_000; -4611686018427387904; 0x7fffffffffffffff; max_int; Sys.int_size];
  ints "wrap" [big + 1; small - 1; big * 2; big * big; -small; abs small; succ big; 3037000500 * (3037000500 + zero)];
  ints "divide" [-7 / 2; (zero - 7) mod 2; 7 mod (zero - 2); small / (zero - 1); small mod (zero - 1); big / 3; small / 10; (zero - 9) / 4; (zero - 9) mod 4];
  ints "bits" [(zero - 1) lsr 1; (zero - 8) asr 1; 1 lsl (62 + zero); big lsl 1; small lsr 62; lnot zero; (zero - 1) lsr 0; 6 land 3 lor 8 lxor 1];
  ints "order after wrap" (List.map Bool.to_int [big + 1 < big; big + 1 = small; (big * 4) / 2 = -2; compare small big < 0]);
  ints "hash step" [List.fold_left (fun h c -> (h lxor c) * 0x100000001b3 + (h lsr 29)) zero [1; 2; 3; 4; 5; 6] mod 1000003];
  ints "precedence" [1 + 2 * 3 - 4; 2 lsl 1 lsl 2; - 2 * 3; 10 - 2 - 3; 1 + 1 lsl 3; 7 land 3 + 1];
  ints "truncate" (List.map int_of_float [2.9; -2.9; 1e18; -0.0]);
  floats "print" [1.0; 0.1; -0.0; 1e100; 1.5e-7; 123456789012345.0; 1e11; infinity; neg_infinity; max_float; epsilon_float; 0x1.8p1; 1_0.5];
  floats "round" [floor (-1.5); ceil (-1.5); Float.round 2.5; Float.round (-0.4); Float.trunc (-1.7); mod_float (-7.0) 2.0; float big];
  floats "functions" [sqrt 2.0; 2.0 ** 0.5 ** 2.0; exp 1.0; log 10.0; log10 1000.0; sin 1.0; atan2 1.0 (-1.0); hypot 3.0 4.0; ldexp 1.5 4; -. 2.0 ** 2.0];
  floats "parts" [fst (frexp 48.0); float (snd (frexp 48.0)); fst (modf (-2.25)); snd (modf (-2.25)); Float.min 0.0 (-0.0); Float.max (-0.0) 0.0; Float.succ 1.0 -. 1.0];
  floats "no fusing" [(let x = 0.1 +. float zero in x *. 10.0 -. 1.0)];
  ints "nan" (compare nan nan :: compare nan neg_infinity :: List.map Bool.to_int
                [nan = nan; nan <> nan; nan < 1.0; nan >= 1.0; Float.is_nan (max 1.0 nan); Float.is_nan (max nan 1.0); Float.is_nan (Float.min 1.0 nan);
                 0.0 = -0.0; classify_float 1e-310 = FP_subnormal; Float.is_integer 3.0]);
  List.iter (fun s -> failing ("int_of_string " ^ s) (fun () -> int_of_string s))
    ["42"; "-42"; "+7"; "0x1F"; "-0b11"; "0o17"; "0u9223372036854775807"; "1_0_"; "_1"; ""; "-"; "0x"; "12a"; " 1"; "007"; "4611686018427387903";
     "4611686018427387904"; "-4611686018427387904"; "-4611686018427387905"; "0x7fffffffffffffff"; "0x8000000000000000"; "99999999999999999999"; "9223372036854775809"];
  floats "float_of_string" (List.filter_map float_of_string_opt ["1.5"; "-2e3"; "1_0.0"; "0x10"; "inf"; ".5"; ""; "1.5x"; "e"]);
  failing "division" (fun () -> 1 / zero);
  failing "remainder" (fun () -> 1 mod zero);
  failing "unused division" (fun () -> ignore (1 / zero); 0);
  failing "bool_of_string" (fun () -> Bool.to_int (bool_of_string "yes"))
