/* Native code, about which the tests make false claims. */
#include <stillpoint/runtime.h>

#include <unistd.h>

void allocating_leaf(void) { still_alloc(0, 8); }
void collecting_leaf(void) { still_collect(); }
void sleeping_leaf(void) { usleep(400000); }
void calling_leaf(void (*callback)(void)) { callback(); }
void call_natively(void (*callback)(void)) { callback(); }
int not_managed(int number) { return number + 1; }
