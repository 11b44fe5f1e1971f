// The runtime refuses a module whose roots it would not find.
// RUN: clang -I%include %s %runtime -o %t
// RUN: %run %t 0
// RUN: not %run %t 77 2>&1 | grep 'root mode 77, which this runtime does not'
// RUN: not %run %t 4 2>&1 | grep 'roots=conservative, whose roots this runtime'
#include <stillpoint/contract.h>

#include <stdlib.h>

int main(int argc, char **argv) {
  StillModule module = {STILL_CONTRACT_VERSION, atoi(argv[1])};
  still_register_module(&module);
}
