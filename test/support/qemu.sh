#!/bin/sh
# QEMU takes time in proportion to the address space that the heap reserves. It
# also signs return addresses far faster with its own cipher than with Arm's.
QEMU_CPU=${QEMU_CPU:-max,pauth-impdef=on} STILL_OPTIONS=max_heap=1G:${STILL_OPTIONS-} \
  exec qemu-aarch64 "$@"
