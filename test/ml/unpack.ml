(* RUN: %stillc -S -emit-llvm %s -o - | FileCheck %s

   A tuple that is only taken apart is passed in parts, and one that is kept is not.
   CHECK-DAG: define {{.*}} @Unpack.rotate(i64 %{{.*}}, i64 %{{.*}}, i64 %{{.*}}, i64 %{{.*}})
   CHECK-DAG: define {{.*}} @Unpack.keep(ptr addrspace(1) %{{[^,]*}})
*)
let rec rotate (n, a, b, c) = if n = 0 then a else rotate (n - 1, b, c, a)
let rec keep ((n, a, b, c) as whole) = if n = 0 then [whole] else keep (n - 1, b, c, a)
let () = print_int (rotate (read_int (), 1, 2, 3) + List.length (keep (0, 1, 2, 3)))
