let ints a = "[|" ^ String.concat ";" (List.map string_of_int (Array.to_list a)) ^ "|]"
let say name text = print_endline (name ^ ": " ^ text)
let failing name f = say name (match f () with () -> "no failure" | exception e -> Printexc.to_string e)
let traced x = print_int x; print_char ' '; x
let a = [| 3; 1; 4; 1; 5 |]

let () =
  say "init" (ints (Array.init 3 traced));
  say "map" (ints (Array.map traced a));
  say "build" (ints (Array.concat [Array.make 2 7; [||]; Array.sub a 1 3; Array.append a [| 0 |]; Array.of_list [8; 9]]));
  say "folds" (ints [| Array.fold_left (fun s x -> 2 * s + x) 0 a; Array.fold_right (fun x s -> 2 * s + traced x) a 0 |]);
  say "two" (ints (Array.map2 ( - ) a (Array.mapi ( + ) a)) ^ ints (snd (Array.split (Array.combine a (Array.map succ a)))));
  say "search" (string_of_bool (Array.mem 4 a && Array.exists (( = ) 5) a && not (Array.for_all (( > ) 5) a)
                                && Array.find_opt (( < ) 3) a = Some 4 && Array.find_index (( = ) 1) a = Some 1));
  let b = Array.init 10 Fun.id in
  Array.blit b 0 b 2 6;
  Array.blit b 7 b 6 3;
  Array.fill b 0 2 (-1);
  Array.map_inplace (fun x -> 2 * x) b;
  say "overlap" (ints b);
  let names = Array.init 6 string_of_int in
  Array.blit names 0 names 1 5;
  say "references" (String.concat "" (Array.to_list names));
  let m = Array.make_matrix 2 3 0 and shared = Array.make 2 (Array.make 3 0) and cells = Array.make 2 (ref 0) in
  m.(0).(1) <- 5;
  shared.(0).(1) <- 5;
  incr cells.(0);
  say "sharing" (ints m.(1) ^ ints shared.(1) ^ string_of_int !(cells.(1)) ^ ints (Array.init_matrix 2 2 ( - )).(1));
  let copy = Array.copy a in
  copy.(0) <- 0;
  say "copy" (ints a ^ ints copy);
  let floats = Array.init 4 (fun i -> 1.0 /. float_of_int (i + 1)) in
  Array.sort compare floats;
  Array.iteri (fun i x -> Printf.printf "%d=%.3f " i x) floats;
  print_newline ();
  (* Array.sort is not stable, but programs come to rely on where it leaves ties. *)
  let seed = ref 1 and digest = ref 0 in
  for n = 0 to 150 do
    let keyed = Array.init n (fun i -> seed := (!seed * 75 + 74) mod 65537; (!seed mod (1 + n * (n mod 7)), i)) in
    let by_key (x, _) (y, _) = compare (x : int) y in
    let stable = Array.copy keyed in
    Array.sort by_key keyed;
    Array.stable_sort by_key stable;
    Array.iter2 (fun (_, i) (_, j) -> digest := (!digest * 31 + i * 1000 + j) land 0xffffffff) keyed stable
  done;
  say "ties" (string_of_int !digest);
  failing "get" (fun () -> ignore a.(5));
  failing "set" (fun () -> a.(-1) <- 0);
  failing "make" (fun () -> ignore (Array.make (-1) 0));
  failing "huge" (fun () -> ignore (Array.make max_int 0));
  failing "init" (fun () -> ignore (Array.init (-1) succ));
  failing "sub" (fun () -> ignore (Array.sub a 3 max_int));
  failing "fill" (fun () -> Array.fill a 4 2 0);
  failing "blit" (fun () -> Array.blit a 0 b 8 3);
  failing "iter2" (fun () -> Array.iter2 (fun _ _ -> ()) a b);
  failing "for_all2" (fun () -> ignore (Array.for_all2 ( = ) a b))

(* A long literal of constants is copied from a table, afresh each time. *)
let () =
  let fresh () =
    ( [|'a'; 'b'; 'c'; 'd'; 'e'; 'f'; 'g'; 'h'; 'i'; 'j'; 'k'; 'l'; 'm'; 'n'; 'o'; 'p'; 'q';
        'r'; 's'; 't'; 'u'; 'v'; 'w'; 'x'; 'y'; 'z'; '0'; '1'; '2'; '3'; '4'; '5'; '6'; '7'|],
      [|([0], 0.5); ([1], 1.5); ([2], 2.5); ([3], 3.5); ([4], 4.5); ([5], 5.5); ([6], 6.5); ([7], 7.5);
        ([0], 0.5); ([1], 1.5); ([2], 2.5); ([3], 3.5); ([4], 4.5); ([5], 5.5); ([6], 6.5); ([7], 7.5); ([8], 8.5)|] )
  in
  let all = List.init 2000 (fun i -> let (c, p) = fresh () in c.(0) <- '!'; p.(i mod 17) <- ([i], 0.); (c, p)) in
  let add sum (l, x) = sum + List.hd l + truncate x in
  Printf.printf "%s %d\n" (String.of_seq (Array.to_seq (fst (fresh ()))))
    (List.fold_left (fun sum (_, p) -> Array.fold_left add sum p) 0 all)

(* A literal is a new array each time that it is evaluated. *)
let weights = [| [| 1; 2 |]; [| 1; 2 |] |]
let letters = [| 'a'; 'b'; 'c' |]
let units = [| (); () |]

let () =
  weights.(0).(1) <- 5;
  letters.(2) <- 'z';
  for _ = 1 to 2 do
    let fresh = [| 0.5 |] in
    fresh.(0) <- fresh.(0) +. float (weights.(0).(1) + weights.(1).(1));
    Printf.printf "%g%c\n" fresh.(0) letters.(Array.length units)
  done
