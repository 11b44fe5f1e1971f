typedef struct Cell STILL_GC *List;
struct Cell {
  List tail;
  int64_t head;
};

typedef struct {
  List first, second;
} Halves;

extern List remembered;

List cons(int64_t head, List tail);
Halves deal(List list);
List keep_reference(List list);
int64_t keep_number(int64_t number);
