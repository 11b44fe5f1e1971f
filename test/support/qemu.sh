#!/bin/sh
# QEMU takes time in proportion to the address space that the heap reserves.
STILL_OPTIONS=max_heap=1G:${STILL_OPTIONS-} exec qemu-aarch64 "$@"
