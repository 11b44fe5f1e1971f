let ints l = "[" ^ String.concat ";" (List.map string_of_int l) ^ "]"
let pairs l = String.concat ";" (List.map (fun (a, b) -> string_of_int a ^ b) l)
let maybe = function None -> "None" | Some n -> "Some " ^ string_of_int n
let say name text = print_endline (name ^ ": " ^ text)
let failing name f = say name (match f () with () -> "no failure" | exception e -> Printexc.to_string e)
let traced x = print_int x; print_char ' '; x
let l = [3; 1; 4; 1; 5; 9; 2; 6]
let odd n = n land 1 = 1

let () =
  say "basics" (ints [List.length l; List.hd l; List.nth l 5; List.compare_lengths l [1]; List.compare_length_with l 8;
                      List.compare_length_with [] (-1); List.compare_length_with l 9]);
  say "tl rev" (ints (List.tl l @ List.rev l @ List.rev_append [1; 2] [3] @ List.cons 0 []));
  say "concat" (ints (List.concat [[1]; []; [2; 3]] @ List.flatten [[]; [4]]));
  say "options" (String.concat "," (List.map maybe
    [List.nth_opt l 8; List.nth_opt l 0; List.find_opt (fun x -> x > 4) l; List.find_index (fun x -> x = 9) l;
     List.find_map (fun x -> if x > 3 then Some (-x) else None) l; List.find_mapi (fun i x -> if i > x then Some i else None) l]));
  say "init" (ints (List.init 4 traced));
  say "map" (ints (List.map traced l));
  say "mapi" (ints (List.mapi (fun i x -> traced i * x) l));
  say "rev_map" (ints (List.rev_map traced l));
  say "filter" (ints (List.filter (fun x -> odd (traced x)) l @ List.filteri (fun i _ -> odd i) l));
  say "filter_map" (ints (List.filter_map (fun x -> if odd (traced x) then None else Some (x * x)) l));
  say "concat_map" (ints (List.concat_map (fun x -> List.init (traced x mod 3) succ) l));
  say "folds" (ints [List.fold_left (fun a x -> 2 * a + traced x) 0 l; List.fold_right (fun x a -> 2 * a + traced x) l 0]);
  (let (total, sums) = List.fold_left_map (fun a x -> (a + x, a)) 0 l in say "fold_left_map" (ints (total :: sums)));
  (let (yes, no) = List.partition (fun x -> odd (traced x)) l in say "partition" (ints yes ^ ints no));
  (let (a, b) = List.partition_map (fun x -> if odd x then Either.Left x else Either.Right (-x)) l in
   say "partition_map" (ints a ^ ints b));
  say "take drop" (ints (List.take 2 l @ List.drop 6 l @ List.take 20 [7] @ List.take_while odd l @ List.drop_while odd l));
  say "tests" (String.concat "," (List.map string_of_bool
    [List.mem 9 l; List.memq 7 l; List.exists odd []; List.for_all odd []; List.is_empty l; List.equal ( = ) l l;
     List.for_all2 ( <= ) [1; 2] [1; 1; 0]; List.exists2 ( = ) [1; 2] [0; 2; 4]; List.mem nan [nan]]));
  say "two" (ints (List.map2 (fun a b -> traced a - b) [5; 6] [1; 3] @ List.rev_map2 ( * ) [2; 3] [4; 5]));
  say "fold2" (ints [List.fold_left2 (fun s a b -> 10 * s + a * b) 0 [1; 2] [3; 4];
                     List.fold_right2 (fun a b s -> 10 * s + a * b) [1; 2] [3; 4] 0; List.compare compare [1; 2] [1]]);
  let table = List.combine [1; 2; 1] ["a"; "b"; "c"] in
  say "assoc" (List.assoc 1 table ^ pairs (List.remove_assoc 1 table) ^ pairs (List.remove_assq 7 table)
               ^ string_of_bool (List.mem_assoc 2 table && List.assoc_opt 3 table = None) ^ ints (fst (List.split table)));
  say "sort" (ints (List.sort compare l @ List.sort_uniq (fun a b -> b - a) l @ List.merge compare [1; 5] [0; 5; 7]));
  say "stable" (pairs (List.stable_sort (fun (a, _) (b, _) -> a - b) (List.init 30 (fun i -> (i * 7 mod 4, String.make 1 (Char.chr (65 + i)))))));
  say "seq" (ints (List.of_seq (Seq.map succ (List.to_seq l))));
  failing "hd" (fun () -> List.hd []);
  failing "tl" (fun () -> ignore (List.tl ([] : int list)));
  failing "nth" (fun () -> List.nth [()] 1);
  failing "nth negative" (fun () -> List.nth [()] (-1));
  failing "init" (fun () -> ignore (List.init (-1) succ));
  failing "find" (fun () -> ignore (List.find odd [2]));
  failing "assoc" (fun () -> ignore (List.assoc 5 table));
  failing "iter2" (fun () -> List.iter2 (fun a _ -> ignore (traced a)) [1; 2] [1]);
  failing "map2" (fun () -> ignore (List.map2 ( + ) [1] []));
  failing "combine" (fun () -> ignore (List.combine [1] [1; 2]));
  failing "take" (fun () -> ignore (List.take (-1) l));
  let long = List.init 300_000 (fun i -> i * 7919 mod 100_003) in
  say "long" (ints [List.fold_right ( + ) (List.map succ long @ long) 0; List.nth (List.sort compare long) 150_000])
