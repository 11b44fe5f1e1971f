/* Prints the five commonest pairs of neighbouring words in its input.
 * docs/migrating.md turns this program for Boehm's collector into pairs.c. */
#include <gc.h>

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct Word *Word;
typedef struct Pair *Pair;

struct Word {
  char *text;
  Word next;
};

struct Pair {
  long count;
  Word first, second;
  Pair next;
};

enum { BUCKETS = 509 };
static Word words[BUCKETS];
static Pair buckets[BUCKETS];
static Pair *pairs;
static size_t pair_count;

static Word intern(const char *text) {
  unsigned hash = 0;
  for (const char *c = text; *c; ++c)
    hash = (hash * 31 + (unsigned char)*c) % BUCKETS;
  for (Word word = words[hash]; word; word = word->next)
    if (strcmp(word->text, text) == 0)
      return word;
  Word word = GC_MALLOC(sizeof *word);
  word->text = GC_MALLOC_ATOMIC(strlen(text) + 1);
  strcpy(word->text, text);
  word->next = words[hash];
  return words[hash] = word;
}

static Pair find_pair(Word first, Word second) {
  uintptr_t hash = (uintptr_t)first * 31 + (uintptr_t)second;
  Pair *link = &buckets[hash % BUCKETS];
  for (; *link; link = &(*link)->next)
    if ((*link)->first == first && (*link)->second == second)
      return *link;
  Pair pair = GC_MALLOC(sizeof *pair);
  pair->first = first;
  pair->second = second;
  if ((pair_count & (pair_count + 1)) == 0)
    pairs = GC_REALLOC(pairs, (pair_count * 2 + 1) * sizeof(Pair));
  return *link = pairs[pair_count++] = pair;
}

static Word read_word(void) {
  char text[64];
  if (scanf(" %63s", text) != 1)
    return NULL;
  for (char *c = text; *c; ++c)
    *c = (char)tolower((unsigned char)*c);
  return intern(text);
}

int main(void) {
  GC_INIT();
  for (Word first = read_word(), second; (second = read_word()); first = second)
    find_pair(first, second)->count++;
  for (size_t place = 0; place < 5 && place < pair_count; ++place) {
    Pair best = pairs[0];
    for (size_t i = 1; i < pair_count; ++i)
      if (pairs[i]->count > best->count)
        best = pairs[i];
    printf("%ld %s %s\n", best->count, best->first->text, best->second->text);
    best->count = 0;
  }
}
