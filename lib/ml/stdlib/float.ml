(* Double-precision floats. *)

type t = float

let zero = 0.0
let one = 1.0
let minus_one = -1.0
let pi = 3.141592653589793
let infinity = infinity
let neg_infinity = neg_infinity
let nan = nan
let max_float = max_float
let min_float = min_float
let epsilon = epsilon_float
let neg x = -.x
let add a b = a +. b
let sub a b = a -. b
let mul a b = a *. b
let div a b = a /. b
let rem = mod_float
let pow = ( ** )
let abs = abs_float
let copy_sign = copysign
let of_int = float_of_int
let to_int = int_of_float
let of_string = float_of_string
let of_string_opt = float_of_string_opt
let to_string = string_of_float
let classify_float = classify_float
let sqrt = sqrt
let exp = exp
let expm1 = expm1
let log = log
let log10 = log10
let log1p = log1p
let cos = cos
let sin = sin
let tan = tan
let acos = acos
let asin = asin
let atan = atan
let atan2 = atan2
let hypot = hypot
let cosh = cosh
let sinh = sinh
let tanh = tanh
let acosh = acosh
let asinh = asinh
let atanh = atanh
let ceil = ceil
let floor = floor
let frexp = frexp
let ldexp = ldexp
let modf = modf
external trunc : float -> float = "llvm.trunc"
external round : float -> float = "llvm.round"
external fma : float -> float -> float -> float = "llvm.fma"
external next_after : float -> float -> float = "nextafter" [@@noalloc]
external cbrt : float -> float = "cbrt" [@@noalloc]
external exp2 : float -> float = "exp2" [@@noalloc]
external log2 : float -> float = "log2" [@@noalloc]
external erf : float -> float = "erf" [@@noalloc]
external erfc : float -> float = "erfc" [@@noalloc]
external hash : float -> int = "%hash"

let succ x = next_after x infinity
let pred x = next_after x neg_infinity
let is_nan (x : float) = x <> x
let is_finite x = abs x < infinity
let is_integer x = is_finite x && trunc x = x
let sign_bit x = copysign 1.0 x < 0.0
let compare (a : float) b = compare a b
let equal a b = compare a b = 0

(* These two pass a NaN on, and put -0 below +0. *)
let min a b = if a < b then a else if b < a then b else if is_nan a || (a = b && sign_bit a) then a else b
let max a b = if a > b then a else if b > a then b else if is_nan a || (a = b && sign_bit b) then a else b
let min_max a b = (min a b, max a b)
let min_num a b = if is_nan a then b else if is_nan b then a else min a b
let max_num a b = if is_nan a then b else if is_nan b then a else max a b
let min_max_num a b = (min_num a b, max_num a b)
