(* Builds a road map, then finds shortest routes, hop counts and a minimum spanning tree. *)

type road = { target : int; cost : int }

let seed = ref 4242

let rand bound =
  seed := (!seed * 1103515245 + 12345) land 0x7fffffff;
  (!seed lsr 7) mod bound

let mix acc x = (acc * 31 + x) mod 1_000_000_007

module Heap = struct
  type 'a t = { mutable slots : (int * 'a) array; mutable size : int }

  let create filler = { slots = Array.make 16 (0, filler); size = 0 }

  let swap h i j =
    let x = h.slots.(i) in
    h.slots.(i) <- h.slots.(j);
    h.slots.(j) <- x

  let less h i j = fst h.slots.(i) < fst h.slots.(j)

  let push h priority x =
    if h.size = Array.length h.slots then h.slots <- Array.append h.slots h.slots;
    h.slots.(h.size) <- (priority, x);
    let i = ref h.size in
    h.size <- h.size + 1;
    while !i > 0 && less h !i ((!i - 1) / 2) do
      swap h !i ((!i - 1) / 2);
      i := (!i - 1) / 2
    done

  let pop h =
    if h.size = 0 then None
    else begin
      let top = h.slots.(0) in
      h.size <- h.size - 1;
      h.slots.(0) <- h.slots.(h.size);
      let rec sink i =
        let l = 2 * i + 1 in
        let child = if l + 1 < h.size && less h (l + 1) l then l + 1 else l in
        if child < h.size && less h child i then begin
          swap h i child;
          sink child
        end
      in
      sink 0;
      Some top
    end
end

let build side =
  let roads = Array.make (side * side) [] in
  let connect a b cost =
    roads.(a) <- { target = b; cost } :: roads.(a);
    roads.(b) <- { target = a; cost } :: roads.(b)
  in
  for y = 0 to side - 1 do
    for x = 0 to side - 1 do
      let here = y * side + x in
      if x + 1 < side && rand 10 > 0 then connect here (here + 1) (10 + rand 90);
      if y + 1 < side && rand 10 > 0 then connect here (here + side) (10 + rand 90);
      if rand 200 = 0 then
        let far = rand (side * side) in
        connect here far (500 + rand 2000)
    done
  done;
  roads

let shortest_routes roads source =
  let distance = Array.make (Array.length roads) max_int in
  let frontier = Heap.create source in
  let rec settle () =
    match Heap.pop frontier with
    | None -> distance
    | Some (d, town) ->
      if d = distance.(town) then
        List.iter
          (fun { target; cost } ->
             if d + cost < distance.(target) then begin
               distance.(target) <- d + cost;
               Heap.push frontier (d + cost) target
             end)
          roads.(town);
      settle ()
  in
  distance.(source) <- 0;
  Heap.push frontier 0 source;
  settle ()

let hops roads source =
  let depth = Array.make (Array.length roads) None in
  let waiting = Queue.create () in
  depth.(source) <- Some 0;
  Queue.add (source, 0) waiting;
  while not (Queue.is_empty waiting) do
    let (town, d) = Queue.pop waiting in
    roads.(town)
    |> List.iter (fun road ->
        if depth.(road.target) = None then begin
          depth.(road.target) <- Some (d + 1);
          Queue.add (road.target, d + 1) waiting
        end)
  done;
  Array.fold_left (fun far d -> match d with Some d -> max far d | None -> far) 0 depth

let spanning_cost roads =
  let edges =
    Array.to_list roads
    |> List.mapi (fun a out ->
        List.filter_map (fun r -> if a < r.target then Some (r.cost, a, r.target) else None) out)
    |> List.concat
    |> Array.of_list
  in
  Array.sort compare edges;
  let parent = Array.init (Array.length roads) (fun i -> i) in
  let rec root i =
    if parent.(i) <> i then parent.(i) <- root parent.(i);
    parent.(i)
  in
  Array.fold_left
    (fun total (cost, a, b) ->
       let a = root a and b = root b in
       if a = b then total else (parent.(a) <- b; total + cost))
    0 edges

let () =
  let side = int_of_string Sys.argv.(1) in
  let roads = build side in
  for _ = 1 to 8 do
    let source = rand (side * side) in
    let digest =
      Array.fold_left (fun acc d -> if d = max_int then acc else mix acc d) 0
        (shortest_routes roads source)
    in
    Printf.printf "from %d: routes %d, %d hops\n" source digest (hops roads source)
  done;
  Printf.printf "spanning tree %d\n" (spanning_cost roads)
