/* kinds NAME: small programs that each use the heap in another way. */
#include "heap.h"

#include <string.h>

typedef char STILL_GC *Text;
typedef struct Cell STILL_GC *Cell;
typedef struct Node STILL_GC *Node;
typedef struct Entry STILL_GC *Entry;

struct Cell {
  Cell next;
  long value;
};

struct Node {
  Node left, right;
  long key;
};

struct Entry {
  Entry older, newer;
  Text text;
  long key;
};

static long random_below(long limit) {
  static unsigned long long state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (state >> 33) % limit;
}

static Cell cell(Cell next, long value) {
  Cell made = still_alloc(1, sizeof(long));
  made->next = next;
  made->value = value;
  return made;
}

static Node node(Node left, Node right, long key) {
  Node made = still_alloc(2, sizeof(long));
  made->left = left;
  made->right = right;
  made->key = key;
  return made;
}

/* A tree-walking interpreter whose numbers are boxed. */
enum { ADD = -1, CALL = -2, UNLESS_SMALL = -3 };
static Node function_body;

static Cell evaluate(Node term, Cell argument) {
  switch (term->key) {
  case ADD: {
    Cell left = evaluate(term->left, argument);
    return cell(0, left->value + evaluate(term->right, argument)->value);
  }
  case CALL:
    return evaluate(function_body, evaluate(term->left, argument));
  case UNLESS_SMALL:
    return argument->value < 2 ? argument : evaluate(term->left, argument);
  default:
    return cell(0, argument->value - term->key);
  }
}

static long interpreter(void) {
  Node one = node(node(0, 0, 1), 0, CALL), two = node(node(0, 0, 2), 0, CALL);
  function_body = node(node(one, two, ADD), 0, UNLESS_SMALL);
  return evaluate(function_body, cell(0, 35))->value;
}

static Node with_key(Node tree, long key) {
  if (!tree || tree->key == key)
    return tree ? tree : node(0, 0, key);
  return key < tree->key
             ? node(with_key(tree->left, key), tree->right, tree->key)
             : node(tree->left, with_key(tree->right, key), tree->key);
}

static long persistent_set(void) {
  Node set = 0;
  for (long i = 0; i < 700000; i++)
    set = with_key(set, random_below(200000));
  return set->left->key;
}

static long concatenation(void) {
  enum { PIECE = 10 };
  long sum = 0;
  for (int round = 0; round < 100; round++) {
    Text text = still_alloc(0, 1);
    for (long length = 0; length < 20000; length += PIECE) {
      Text longer = still_alloc(0, length + PIECE);
      memcpy((char *)longer, (char *)text, length);
      memset((char *)longer + length, 'a' + round % 26, PIECE);
      text = longer;
    }
    sum += text[77];
  }
  return sum;
}

static long queue(void) {
  Cell first = cell(0, 0), last = first;
  long sum = 0;
  for (long i = 0; i < 30000000; i++) {
    last = last->next = cell(0, i);
    if (i >= 1000) {
      sum += first->value;
      first = first->next;
    }
  }
  return sum;
}

/* Buffers of up to 8,000 bytes, which each live for a random while. */
static long buffer_pool(void) {
  enum { BUFFERS = 4000 };
  Text STILL_GC *pool = still_alloc(BUFFERS, 0);
  long sum = 0;
  for (long i = 0; i < 500000; i++) {
    long bytes = 16 + random_below(8000), place = random_below(BUFFERS);
    sum += pool[place] ? pool[place][3] : 0;
    pool[place] = still_alloc(0, bytes);
    memset((char *)pool[place], i % 100, bytes);
  }
  return sum;
}

static long growing_vectors(void) {
  long sum = 0;
  for (int round = 0; round < 20; round++) {
    long capacity = 4;
    Cell STILL_GC *cells = still_alloc(capacity, 0);
    for (long length = 0; length < 1000000; length++) {
      if (length == capacity) {
        Cell STILL_GC *larger = still_alloc(capacity *= 2, 0);
        for (long i = 0; i < length; i++)
          larger[i] = cells[i];
        cells = larger;
      }
      cells[length] = cell(0, length);
    }
    sum += cells[random_below(1000000)]->value;
  }
  return sum;
}

static void unlink_entry(Entry entry) {
  entry->older->newer = entry->newer;
  entry->newer->older = entry->older;
}

/* Nearly all of its work is storing into old objects. */
static long lru_cache(void) {
  enum { KEYS = 1 << 17, CAPACITY = 50000 };
  Entry STILL_GC *by_key = still_alloc(KEYS, 0);
  Entry ends = still_alloc(3, sizeof(long));
  ends->older = ends->newer = ends;
  long misses = 0;
  for (long i = 0; i < 5000000; i++) {
    long key = random_below(1 + random_below(KEYS));
    Entry entry = by_key[key];
    if (entry) {
      unlink_entry(entry);
    } else {
      entry = by_key[key] = still_alloc(3, sizeof(long));
      entry->key = key;
      entry->text = still_alloc(0, 40);
      if (++misses > CAPACITY) {
        by_key[ends->newer->key] = 0;
        unlink_entry(ends->newer);
      }
    }
    entry->older = ends->older;
    entry->newer = ends;
    ends->older = entry->older->newer = entry;
  }
  return misses;
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    long (*run)(void);
  } kinds[] = {{"interpreter", interpreter},
               {"persistent_set", persistent_set},
               {"concatenation", concatenation},
               {"queue", queue},
               {"buffer_pool", buffer_pool},
               {"growing_vectors", growing_vectors},
               {"lru_cache", lru_cache}};
  for (size_t i = 0; argc == 2 && i < sizeof kinds / sizeof *kinds; i++)
    if (strcmp(kinds[i].name, argv[1]) == 0)
      return printf("%ld\n", kinds[i].run()) < 0;
  return 2;
}
