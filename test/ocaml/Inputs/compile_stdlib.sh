#!/bin/bash
# compile_stdlib.sh [MODULE...]: writes the assembly of modules of OCaml's standard
# library (by default all) here, with the flags that its own build uses.
set -e
cp "$(ocamlopt -where)"/*.ml{,i} .
sed -i -E 's/^(module \w+ += )/\1Stdlib__/' stdlib.ml
for file in ${*:-*.ml}; do
  name=${file%.ml}
  unit=stdlib__${name^} flags=
  case $name in
    std_exit) continue ;;
    stdlib | camlinternalFormatBasics) unit=$name flags=-nopervasives ;;
    camlinternalOO) unit=$name flags="-inline 0" ;;
    camlinternal*) unit=$name ;;
    *Labels | float) flags=-nolabels ;;
    buffer) flags="-inline 3" ;;
    scanf) flags="-inline 9" ;;
  esac
  ocamlopt -S -g -c -w -a $flags -function-sections -no-alias-deps -o "$unit.cmx" "$name.ml"
  rm "$unit.cmx"
done
