// The tests' own harness fails when it is asked for a case that does not exist.
// PLATFORMS: all
// RUN: %stillc %s -o %t.exe && %run %t.exe present | grep ran
// RUN: not %run %t.exe presnet 2>&1 | grep 'names a case'
#include "Inputs/check.h"

static void present(void) { puts("ran"); }

int main(int argc, char **argv) { CASE(present); }
