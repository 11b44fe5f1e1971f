(* fib.c and wavefront.c in ML. Usage: fine_grained NAME SIZE *)

let rec fib n =
  if n < 2 then n
  else
    let a, b = Cnc.both (fun () -> fib (n - 2)) (fun () -> fib (n - 1)) in
    a + b

let wavefront side =
  let cells = Cnc.tags () and paths = Cnc.items () in
  Cnc.prescribe cells (fun cell ->
      let row = cell / side and column = cell mod side in
      let above = if row > 0 then Cnc.get paths (cell - side) else 0 in
      let left = if column > 0 then Cnc.get paths (cell - 1) else 0 in
      Cnc.put paths cell (if cell = 0 then 1 else (above + left) mod 1000003);
      if column = 0 && row + 1 < side then Cnc.putt cells (cell + side);
      if column + 1 < side then Cnc.putt cells (cell + 1));
  Cnc.run (fun () -> Cnc.putt cells 0);
  Cnc.get paths ((side * side) - 1)

let () =
  let name = Sys.argv.(1) and size = int_of_string Sys.argv.(2) in
  Printf.printf "%s %d\n" name (if name = "fib" then fib size else wavefront size)
