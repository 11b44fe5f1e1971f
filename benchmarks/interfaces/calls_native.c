long leaf_add(long n) { return n + 1; }
long native_add(long n) { return n + 1; }
long native_read(const char *bytes) { return *bytes; }

long native_repeat(long (*callback)(long), long times) {
  long n = 0;
  while (times-- > 0)
    n = callback(n);
  return n;
}
