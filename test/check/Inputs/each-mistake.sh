#!/bin/bash
# each-mistake.sh SOURCE COMMAND...: runs each mistake that SOURCE plants, and
# requires the status of a report; see planted.h.
source=$1
shift
for name in $(sed -n 's/^MISTAKE(\(.*\)) {$/\1/p' "$source"); do
  echo "== $name"
  "$@" "$name" 2>&1
  status=$?
  if ((status != 70)); then
    echo "$name ended with status $status" >&2
    exit 1
  fi
done
