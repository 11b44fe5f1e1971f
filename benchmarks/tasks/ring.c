/* A token goes `size` times round a ring of steps. All but one are waiting. */
#include "programs.h"

enum { members = 53 };

static void pass_on(StillRef environment, StillRef tag) {
  Batch batch = environment;
  const long long self = unbox(tag), hops = members * unbox(batch->input);
  if (self == 0)
    still_put(batch->results, 0, NULL, box(0));
  for (long long hop = self; hop < hops; hop += members) {
    const long long token = unbox(still_get(batch->results, hop, NULL));
    still_put(batch->results, hop + 1, NULL, box(token + self));
  }
}

void ring(int size) {
  StillItemsRef tokens = run_batch(pass_on, box(size), members);
  printf("ring %lld\n",
         unbox(still_get(tokens, (long long)members * size, NULL)));
}
