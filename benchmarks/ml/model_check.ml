(* Explores every state of a ticket lock with a lossy mailbox, keeping the states seen in a hash table. *)

type phase = Thinking | Waiting of int | Critical | Reporting

type state = { phases : phase list; next : int; serving : int; mailbox : int list }

let rec replace i x = function
  | [] -> []
  | y :: rest -> if i = 0 then x :: rest else y :: replace (i - 1) x rest

let successors capacity s =
  let n = List.length s.phases in
  let moves i phase =
    let become p = { s with phases = replace i p s.phases } in
    match phase with
    | Thinking -> [{ (become (Waiting s.next)) with next = (s.next + 1) mod n }]
    | Waiting ticket -> if ticket = s.serving then [become Critical] else []
    | Critical -> [{ (become Reporting) with serving = (s.serving + 1) mod n }]
    | Reporting when List.length s.mailbox < capacity && not (List.mem i s.mailbox) ->
      [become Thinking; { (become Thinking) with mailbox = s.mailbox @ [i] }]
    | Reporting -> [become Thinking]
  in
  let delivery = match s.mailbox with [] -> [] | _ :: mailbox -> [{ s with mailbox }] in
  delivery @ List.concat (List.mapi moves s.phases)

(* The standard hash looks at only ten values, so a key begins with a summary. *)
let key s =
  let code = function Thinking -> 0 | Critical -> 1 | Reporting -> 2 | Waiting t -> 3 + t in
  (List.fold_left (fun h p -> h * 11 + code p) 0 s.phases,
   List.fold_left (fun h i -> h * 11 + i + 1) 0 s.mailbox,
   s)

let explore processes capacity =
  let depth_of = Hashtbl.create 1024 in
  let waiting = Queue.create () in
  let transitions = ref 0 and deepest = ref 0 in
  let reach depth s =
    let k = key s in
    if not (Hashtbl.mem depth_of k) then begin
      assert (List.length (List.filter (( = ) Critical) s.phases) <= 1);
      Hashtbl.add depth_of k depth;
      deepest := max !deepest depth;
      Queue.add (s, depth) waiting
    end
  in
  reach 0 { phases = List.init processes (fun _ -> Thinking); next = 0; serving = 0; mailbox = [] };
  while not (Queue.is_empty waiting) do
    let (s, depth) = Queue.pop waiting in
    List.iter (fun t -> incr transitions; reach (depth + 1) t) (successors capacity s)
  done;
  Printf.printf "%d processes: %d states, %d transitions, depth %d, total depth %d\n" processes
    (Hashtbl.length depth_of) !transitions !deepest
    (Hashtbl.fold (fun _ d sum -> sum + d) depth_of 0)

let () =
  let capacity = int_of_string Sys.argv.(2) in
  for processes = 2 to int_of_string Sys.argv.(1) do
    explore processes capacity
  done
