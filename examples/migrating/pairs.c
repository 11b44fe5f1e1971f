/* Prints the five commonest pairs of neighbouring words in its input.
 * docs/migrating.md made this program from pairs-boehm.c. */
#include <stillpoint/gc.h>

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct Word STILL_GC *Word;
typedef struct Pair STILL_GC *Pair;

struct Word {
  char STILL_GC *text;
  Word next;
};

struct Pair {
  Word first, second;
  Pair next;
  long count;
};

enum { BUCKETS = 509 };
static Word words[BUCKETS];
static Pair buckets[BUCKETS];
static Pair STILL_GC *pairs;
static size_t pair_count;

static Word intern(const char *text) {
  unsigned hash = 0;
  for (const char *c = text; *c; ++c)
    hash = (hash * 31 + (unsigned char)*c) % BUCKETS;
  for (Word word = words[hash]; word; word = word->next)
    if (strcmp((char *)word->text, text) == 0)
      return word;
  Word word = still_alloc(2, 0);
  word->text = still_alloc(0, strlen(text) + 1);
  strcpy((char *)word->text, text);
  word->next = words[hash];
  return words[hash] = word;
}

static Pair find_pair(Word first, Word second) {
  uintptr_t hash =
      still_identity_hash(first) * 31 + still_identity_hash(second);
  Pair STILL_GC *link = (Pair STILL_GC *)&buckets[hash % BUCKETS];
  for (; *link; link = &(*link)->next)
    if ((*link)->first == first && (*link)->second == second)
      return *link;
  Pair pair = still_alloc(3, sizeof(long));
  pair->first = first;
  pair->second = second;
  if ((pair_count & (pair_count + 1)) == 0)
    pairs = still_resize(pairs, pair_count * 2 + 1);
  return *link = pairs[pair_count++] = pair;
}

static Word read_word(void) {
  char text[64];
  if (scanf(" %63s", text) != 1)
    return 0;
  for (char *c = text; *c; ++c)
    *c = (char)tolower((unsigned char)*c);
  return intern(text);
}

int main(void) {
  pairs = still_alloc(0, 0);
  for (Word first = read_word(), second; (second = read_word()); first = second)
    find_pair(first, second)->count++;
  for (size_t place = 0; place < 5 && place < pair_count; ++place) {
    Pair best = pairs[0];
    for (size_t i = 1; i < pair_count; ++i)
      if (pairs[i]->count > best->count)
        best = pairs[i];
    printf("%ld %s %s\n", best->count, (char *)best->first->text,
           (char *)best->second->text);
    best->count = 0;
  }
}
