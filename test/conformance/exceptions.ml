exception Plain
exception Carrying of int * string
exception Nested of exn * float
exception Found of int list

module Lexer = struct exception Plain end

let attempt f = print_endline (match f () with n -> string_of_int n | exception e -> Printexc.to_string e)
let rec dive n = if n = 0 then raise (Found [n]) else 1 + (try dive (n - 1) with Found l when n mod 1000 = 0 -> raise (Found (n :: l)))

let () =
  attempt (fun () -> raise Plain);
  attempt (fun () -> raise (Carrying (-3, "a\"b")));
  attempt (fun () -> raise (Nested (Plain, 1.5)));
  attempt (fun () -> try raise Lexer.Plain with Plain -> 1);
  List.iter (fun e -> attempt (fun () -> raise e)) [Exit; Not_found; End_of_file; Division_by_zero; Failure "f"; Invalid_argument "i"; Sys_error "s"; Stack_overflow];
  attempt (fun () -> try raise (Nested (Carrying (4, ""), 0.0)) with Nested (Plain, _) -> 0 | Nested (Carrying (n, _), _) | Carrying (n, _) -> n);
  attempt (fun () -> try (try failwith "inner" with Failure _ -> raise Exit) with Exit -> 2);
  attempt (fun () -> match 1 with 1 -> raise Not_found | _ -> 0 | exception Not_found -> 9);
  attempt (fun () -> match List.assoc 1 [] with Some n -> n | None | exception Not_found -> 5);
  attempt (fun () -> try dive 5000 with Found l -> List.fold_left ( + ) 0 l);
  attempt (fun () -> try assert (1 > 2); 0 with Assert_failure (_, line, column) -> 100 * line + column);
  attempt (fun () ->
      let progress = ref 0 and total = ref 0.0 in
      (try for i = 1 to 10 do progress := i; total := !total +. 0.5; if i = 7 then raise_notrace Exit done with Exit -> ());
      !progress + int_of_float !total);
  attempt (fun () ->
      let exception Local of int in
      try List.iter (fun x -> if x > 2 then raise (Local x)) [1; 5; 9]; 0 with Local x -> x);
  attempt (fun () ->
      let rec retry n = match if n < 1_000_000 then raise Plain else n with v -> v | exception Plain -> retry (n + 1) in
      retry 0);
  Printexc.register_printer (function Plain -> Some "custom" | _ -> None);
  attempt (fun () -> raise Plain)

exception Holding of int list * int option * int option

let () = print_endline (String.concat "" (List.tl (String.split_on_char '(' (Printexc.to_string (Holding ([], None, Some 1))))))
