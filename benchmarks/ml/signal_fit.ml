(* Filters a signal with a Fourier transform, fits it by least squares and diffuses heat on a plate. *)

type complex = { re : float; im : float }

let pi = 4.0 *. atan 1.0
let add a b = { re = a.re +. b.re; im = a.im +. b.im }
let sub a b = { re = a.re -. b.re; im = a.im -. b.im }
let mul a b = { re = a.re *. b.re -. a.im *. b.im; im = a.re *. b.im +. a.im *. b.re }

(* [roots] is made for a transform [stride] times as long as this one. *)
let rec transform roots stride xs =
  let n = Array.length xs in
  if n = 1 then xs
  else begin
    let half offset = transform roots (2 * stride) (Array.init (n / 2) (fun i -> xs.(2 * i + offset))) in
    let even = half 0 and odd = half 1 in
    let turned = Array.mapi (fun k z -> mul roots.(k * stride) z) odd in
    Array.append (Array.map2 add even turned) (Array.map2 sub even turned)
  end

let fourier sign xs =
  let n = Array.length xs in
  let root k =
    let angle = sign *. 2.0 *. pi *. float_of_int k /. float_of_int n in
    { re = cos angle; im = sin angle }
  in
  transform (Array.init (n / 2) root) 1 xs

let low_pass keep signal =
  let n = Array.length signal in
  Array.map (fun re -> { re; im = 0.0 }) signal
  |> fourier (-1.0)
  |> Array.mapi (fun k z -> if min k (n - k) < keep then z else { re = 0.0; im = 0.0 })
  |> fourier 1.0
  |> Array.map (fun z -> z.re /. float_of_int n)

let dot a b =
  let sum = ref 0.0 in
  for i = 0 to Array.length a - 1 do
    sum := !sum +. a.(i) *. b.(i)
  done;
  !sum

(* Gaussian elimination with partial pivoting; the last column is the right side. *)
let solve m =
  let n = Array.length m in
  for c = 0 to n - 1 do
    let best = ref c in
    for r = c + 1 to n - 1 do
      if abs_float m.(r).(c) > abs_float m.(!best).(c) then best := r
    done;
    let pivot = m.(!best) in
    m.(!best) <- m.(c);
    m.(c) <- pivot;
    for r = 0 to n - 1 do
      if r <> c then begin
        let factor = m.(r).(c) /. pivot.(c) in
        for k = c to n do
          m.(r).(k) <- m.(r).(k) -. factor *. pivot.(k)
        done
      end
    done
  done;
  Array.mapi (fun i row -> row.(n) /. row.(i)) m

let fit basis signal =
  let columns = Array.append basis [| signal |] in
  solve (Array.map (fun b -> Array.map (dot b) columns) basis)

let diffuse edge steps =
  let n = Array.length edge in
  let rec step k plate next =
    if k = 0 then plate
    else begin
      for y = 1 to n - 2 do
        for x = 1 to n - 2 do
          next.(y).(x) <-
            0.25 *. (plate.(y - 1).(x) +. plate.(y + 1).(x) +. plate.(y).(x - 1) +. plate.(y).(x + 1))
        done
      done;
      step (k - 1) next plate
    end
  in
  let plate () =
    let p = Array.make_matrix n n 0.0 in
    p.(0) <- edge;
    p
  in
  step steps (plate ()) (plate ())

let () =
  let rounds = int_of_string Sys.argv.(1) in
  let n = 2048 and bumps = 48 in
  let basis =
    Array.init bumps (fun b ->
        Array.init n (fun i ->
            let d = float_of_int (i * bumps) /. float_of_int n -. float_of_int b in
            1.0 /. (1.0 +. 4.0 *. d *. d)))
  in
  let energy = ref 0.0 and heat = ref 0.0 in
  for round = 1 to rounds do
    let sample i = float_of_int ((i * i * round + 7 * i) mod 101) /. 50.0 in
    let weights = fit basis (low_pass 40 (Array.init n sample)) in
    energy := !energy +. sqrt (dot weights weights);
    heat := Array.fold_left (Array.fold_left ( +. )) !heat (diffuse weights 200)
  done;
  Printf.printf "energy %.4f\nheat %.3f\n" !energy !heat
