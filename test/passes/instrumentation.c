// LLVM's ways of watching a pass work on ours, in each tool.
// DEFINE: %{compile} = %clang -O2 -c %s -o %t.o

// RUN: %{compile} -mllvm -print-after=stillpoint-polls 2>&1 | FileCheck %s --check-prefix=PRINT
// RUN: %clang -O2 -S -emit-llvm %s -o %t.ll
// RUN: %llc %t.ll -o %t.s -print-after=stillpoint-polls 2>&1 | FileCheck %s --check-prefix=PRINT
// RUN: %opt %t.ll -disable-output -passes=stillpoint -print-after=stillpoint-polls 2>&1 | FileCheck %s --check-prefix=PRINT
// PRINT: IR Dump After {{.*}}PlacePollsPass
// PRINT: call {{.*}}@still_poll_stub

// RUN: %opt %t.ll -disable-output -passes='default<O2>,stillpoint' -print-pipeline-passes | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: stillpoint-adopt,{{.*}}stillpoint-simplify,{{.*}},stillpoint,

// RUN: %opt %t.ll -disable-output -passes=stillpoint -stats 2>&1 | FileCheck %s --check-prefix=STATS
// STATS: 1 stillpoint-allocations - Allocations inlined
// STATS: 1 stillpoint-barriers - Write barriers inserted
// STATS: 1 stillpoint-polls - Polls inserted

// RUN: %llc %t.ll -o %t.s -stats -stats-json 2>&1 | FileCheck %s --check-prefix=JSON
// RUN: %{compile} -Xclang -stats-file=%t.stats 2>&1 | count 0
// RUN: FileCheck %s --check-prefix=JSON < %t.stats
// JSON: "stillpoint-polls.NumPolls": 1

// RUN: %{compile} -Rpass-missed=stillpoint 2>&1 | FileCheck %s
// RUN: %{compile} 2>&1 | count 0

#include <stillpoint/gc.h>

typedef struct Cell STILL_GC *List;
struct Cell {
  List next;
};

void append(List last) {
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} the object is allocated because it escapes through 'store
  List cell = still_alloc(1, 0);
  // CHECK-DAG: .c:[[@LINE+1]]:{{.*}} the write has a barrier because its object, {{.*}}, may be old
  last->next = cell;
}

List last(List list) {
  // CHECK-DAG: .c:{{.*}} there is a poll because the loop may be long
  while (list->next)
    list = list->next;
  return list;
}
