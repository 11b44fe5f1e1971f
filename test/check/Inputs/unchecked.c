#include "list.h"

List unchecked_cons(int64_t value, List next) { return cons(value, next); }
