let say name l = print_endline (name ^ ": " ^ String.concat " " (List.map string_of_int l))
let failing name f = print_endline (name ^ ": " ^ match f () with () -> "no failure" | exception e -> Printexc.to_string e)
let seed = ref 7
let rand bound = seed := (!seed * 1103515245 + 12345) land 0x7fffffff; (!seed lsr 7) mod bound
let mix acc x = (acc * 31 + x) land 0xffffffff

(* Random operations, with a digest of every answer and of the order of traversal. *)
let exercise initial key =
  let t = ref (Hashtbl.create initial) and digest = ref 0 in
  let note n = digest := mix !digest n in
  for step = 1 to 20_000 do
    let k = key (rand (1 + step / 20)) in
    match rand 2000 with
    | 0 -> if rand 2 = 0 then Hashtbl.reset !t else Hashtbl.clear !t
    | 1 | 2 -> t := Hashtbl.copy !t
    | 3 | 4 | 5 -> Hashtbl.filter_map_inplace (fun _ v -> note v; if v mod 5 = 0 then None else Some (v + 1)) !t
    | 6 | 7 | 8 -> Hashtbl.iter (fun k v -> note (Hashtbl.hash k + v)) !t
    | 9 -> Seq.iter note (Hashtbl.to_seq_values !t)
    | n when n < 500 -> Hashtbl.add !t k step
    | n when n < 900 -> Hashtbl.replace !t k step
    | n when n < 1300 -> Hashtbl.remove !t k
    | n when n < 1500 -> List.iter note (Hashtbl.find_all !t k)
    | n when n < 1700 -> note (try Hashtbl.find !t k with Not_found -> -1)
    | _ -> note (Bool.to_int (Hashtbl.mem !t k) + Hashtbl.length !t)
  done;
  Hashtbl.fold (fun _ v acc -> mix acc v) !t !digest

let () =
  say "tables" [exercise 1 (fun n -> n - 50); exercise 100 (fun n -> ("key" ^ string_of_int (n / 3), n mod 3))];
  let t = Hashtbl.of_seq (List.to_seq [(1, 1); (2, 4); (3, 9); (1, 0)]) in
  Hashtbl.iter (fun k v -> Hashtbl.replace t k (v + 1)) t;
  say "replace while traversing" (List.of_seq (Hashtbl.to_seq_values t));
  let q = Queue.create () and digest = ref 0 in
  for i = 1 to 5000 do
    if rand 5 < 3 then Queue.add i q else digest := mix !digest (match Queue.take_opt q with Some x -> x | None -> 0)
  done;
  let other = Queue.copy q in
  Queue.push 1 other;
  Queue.transfer q other;
  say "queue" [!digest; Queue.length q; Queue.length other; Queue.peek other; Queue.fold mix 0 other];
  Queue.clear other;
  Queue.add_seq other (Seq.take 3 (Seq.ints 5));
  say "refilled" (List.of_seq (Queue.to_seq other));
  let s = Stack.create () in
  List.iter (fun x -> Stack.push x s) [1; 2; 3];
  let saved = Stack.copy s in
  let top = Stack.pop s in
  say "stack" [top; Stack.top s; Stack.length s; Stack.fold (fun a x -> 10 * a + x) 0 saved];
  Stack.clear s;
  failing "pop" (fun () -> ignore (Stack.pop s));
  failing "take" (fun () -> ignore (Queue.take q));
  let squares = Seq.map (fun n -> print_char '.'; n * n) (Seq.ints 1) in
  let remembered = Seq.memoize (Seq.take_while (fun n -> n < 30) squares) in
  say "seq" (List.of_seq (Seq.append remembered (Seq.scan ( + ) 0 (Seq.drop 2 remembered))));
  say "unfold" (List.of_seq (Seq.flat_map (fun n -> Seq.init n Fun.id) (Seq.unfold (fun n -> if n > 3 then None else Some (n, n + 1)) 0)));
  let once = lazy (print_string "computed "; 6) in
  say "lazy" [Lazy.force once + Lazy.force once; Bool.to_int (Lazy.is_val once)];
  say "options" (Option.to_list (Option.bind (Some 2) (fun n -> Option.map (( + ) n) (Some 3))) @ Result.to_list (Result.map succ (Ok 1)));
  failing "get" (fun () -> Option.get None)

let () =
  let show s = print_endline (String.concat " " (List.of_seq (Seq.map string_of_int s))) in
  let merged = Seq.sorted_merge compare (List.to_seq [1; 3; 3]) (List.to_seq [2; 3; 8]) in
  show (Seq.map Seq.length (Seq.group ( = ) merged));
  show (snd (Seq.partition_map (fun n -> if n < 3 then Either.Left "" else Either.Right n) merged))

let () =
  let print_all s = Seq.iter (Printf.printf "%d ") s; print_string "| " in
  Seq.iter print_all (Seq.transpose (Seq.map List.to_seq (List.to_seq [ [1; 2; 3]; [4]; [5; 6] ])));
  print_all (Seq.take 12 (Seq.map_product (fun a b -> (10 * a) + b) (Seq.ints 1) (Seq.ints 1)));
  print_all (Seq.map (fun (a, b) -> (10 * a) + b) (Seq.product (Seq.init 3 succ) (Seq.init 2 succ)));
  let single = Seq.once (Seq.return 7) in
  print_all single;
  try print_all single with Seq.Forced_twice -> print_endline "twice"

(* Containers are compared by what they hold, however they came by it. *)
let () =
  let queue items = Queue.of_seq (List.to_seq items) in
  let table keys = Hashtbl.of_seq (Seq.map (fun k -> (k, [k])) (List.to_seq keys)) in
  let q = queue ["a"; "b"] and t = table ["x"; "y"; "z"] in
  ignore (Queue.pop q);
  Hashtbl.remove t "y";
  Printf.printf "%b %d %b %b %b\n" (q = queue ["b"]) (compare q (queue ["a"])) (t = table ["z"; "x"]) (t = table ["x"])
    (Hashtbl.hash (q, t) = Hashtbl.hash (Queue.copy q, Hashtbl.copy t));
  let moved = queue [] in
  Queue.transfer q moved;
  Queue.add "c" q;
  Queue.transfer q moved;
  Queue.iter print_string moved;
  (* Taking the first binding, from tables with more buckets than bindings and fewer. *)
  List.iter
    (fun size ->
      let t = Hashtbl.create size in
      for i = 1 to 70 do Hashtbl.add t (i mod 50) i done;
      while Hashtbl.length t > 10 do
        Seq.iter (fun (k, v) -> Printf.printf " %d" v; Hashtbl.remove t k) (Seq.take 1 (Hashtbl.to_seq t))
      done;
      print_newline ())
    [1; 1000]
