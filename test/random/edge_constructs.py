"""What edge_programs.py builds its programs from. Each is right under a collector
that never frees or moves, and prints nothing that depends on an address.

  <new>, <ref>  A new node; that or a known one. Neither is ever null.
  <int>         A small number, which the optimiser may not know.
  <block>       More constructs, and then collections and a look at the places.
  <n>, <i>      A length and an index below it, the same throughout a construct.
  <place>       An assignable place, the same throughout a construct.
  with X;       X is an assignable place until the construct ends.
  reads X;      X is a place that cannot be assigned.
  `X~Y`         One of the alternatives.
  @helper       The file's own copy of a helper in edge.h, or another file's.
  $a            A name of the construct's own.
  shared X;     A global, which any of the files may define.
  function X end  Likewise a function. It starts with no places.

No expression has a side effect but allocation, so order of evaluation does not
matter. Most constructs make their place the only way to a new node.
"""

FILL = "for (int i = 0; i < <n>; ++i) $a[i] = node(0, (i * 101 + <i>) % 257);"
SEE_ALL = "for (int i = 0; i < <n>; ++i) see_node($a[i], 1);"
AGE = "`~churn();~still_collect();`"

# Each makes $a an array of <n> references, and is followed by its clean-up.
ARRAYS = [
    ("Refs $a = STILL_NEW_ARRAY(Ref, <n> + zero);", ""),
    ("Refs $a = (Refs)still_alloc(<n>, 0);", ""),
    ("Refs $a = (Refs)still_alloc_untyped(<n> * 8);", ""),
    ("Ref *$a = (Ref *)still_alloc(<n>, 0);", ""),
    ("Ref $a[<n>];", ""),
    ("shared Ref $a[<n>];", ""),
    ("shared void *$g[<n>]; Ref *$a = (Ref *)$g;", ""),
    ("Ref *$a = (Ref *)alloca((<n> + zero) * 8);", ""),
    ("Ref *$a = (Ref *)malloc(<n> * 8);", "free($a);"),
]


def on_arrays(*actions):
    return [
        f"{start} {AGE} {FILL} {action} with $a[<i>]; <block> {SEE_ALL} {finish}"
        for action in actions
        for start, finish in ARRAYS
    ]


TYPED = [
    "<place> = <ref>;",
    "(<ref>)->child[<int> % 2] = <ref>;",
    "(<ref>)->number = <int>;",
    "`still_collect~still_collect_minor`();",
    "if (<int> % 2) <block> else <block>",
    "for (uint64_t $a = 1 + <int> % 2; $a; --$a) <block>",
    "function Ref $f(Ref $p) { with $p; <block> return <ref>; } end"
    " <place> = $f(<ref>);",
    "struct Typed STILL_GC *$a = `STILL_NEW(struct Typed)"
    f"~STILL_NEW_ARRAY(struct Typed, <n> + zero) + <i>`; {AGE}"
    " $a->first = <new>; $a->inner[1].second = <new>;"
    " with $a->first; with $a->inner[1].second; <block>",
]

HASHES = [
    "function uint64_t $k(const void *$p) { uintptr_t $w; memcpy(&$w, $p, 8);"
    " return `@hash_raw((void *)$w)~$w % 8191`; } end"
    " Ref $a = <ref>; uint64_t $h = $k(&$a); <block> see($k(&$a) == $h);",
    "Ref $a = <ref>; uint64_t $h = @hash($a); <block> see(@hash($a) == $h);",
    "Ref $a = <ref>; uint64_t $h = @hash_raw((void *)$a->text); <block>"
    " see(@hash_raw((void *)$a->text) == $h);",
    "Ref $a = <ref>; uint64_t $h = native_hash((void *)$a); <block>"
    " see(native_hash((void *)$a) == $h);",
    "Ref $a = node(<ref>, 0); uint64_t $h = @hash_bytes((void *)$a, 16); <block>"
    " see(@hash_bytes((void *)$a, 16) == $h);",
    "Ref $a = <ref>; uint64_t $h = @hash_bytes(&$a, 8); <block>"
    " see(@hash_bytes(&$a, 8) == $h);",
    "Ref $a = node(<ref>, 0); uintptr_t $h = *(Word STILL_GC *)$a % 8191; <block>"
    " see(*(Word STILL_GC *)$a % 8191 == $h);",
    "Ref $a = <ref>; char $s[32], $t[32]; sprintf($s, \"%p\", (void *)$a); <block>"
    " sprintf($t, \"%p\", (void *)$a); see(strcmp($s, $t));",
    "Refs $s = STILL_NEW_ARRAY(Ref, 16); Ref $a = <ref>, $b = <new>;"
    " *@probe($s, $a) = $a; *@probe($s, $b) = $b; <block>"
    " see(*@probe($s, $a) == $a); see(*@probe($s, $b) == $b);"
    " see(!*@probe($s, <new>));",
]

ORDER = [
    "Ref $a = <ref>, $b = <new>; int $o = memcmp(&$a, &$b, 8 + zero) < 0; <block>"
    " see($o == (memcmp(&$a, &$b, 8 + zero) < 0));",
    "Ref $a = <ref>, $b = <ref>; int $o = $a < $b; <block> see($o == ($a < $b));",
    "Ref $a = <new>, $b = <ref>; int $o = @is_before($a, $b); <block>"
    " see($o == @is_before($a, $b));",
    "Ref $a = <ref>, $b = <new>; int64_t $d = (char STILL_GC *)$a - $b->text;"
    " <block> see($d == (char STILL_GC *)$a - $b->text);",
    *(
        f"{start} {FILL} Ref $k = $a[<i>]; qsort((void *)$a, <n>, 8, @by_address);"
        " <block> for (int i = 1; i < <n>; ++i) see($a[i - 1] < $a[i]);"
        f" see_node(*(Ref *)bsearch(&$k, (void *)$a, <n>, 8, @by_address), 0); {finish}"
        for start, finish in ARRAYS
    ),
]

RAW_POINTERS = [
    "function struct Link $f(Ref $p) { struct Link $l = {0, (void *)$p}; <block>"
    " return $l; } end struct Link $a = $f(<new>); reads (Ref)$a.data; <block>",
    "function void $f(int $n, ...) { __builtin_va_list $l; __builtin_va_start($l, $n);"
    " churn(); Ref $p = (Ref)__builtin_va_arg($l, void *); __builtin_va_end($l);"
    " with $p; <block> } end $f(1, (void *)<new>);",
    "void *$p = (void *)<new>, *$q = (void *)<new>; for (int i = 0; i < <n> % 7; ++i)"
    " { void *$t = $p; $p = <int> % 2 ? $q : (void *)node((Ref)$q, i); $q = $t;"
    " churn(); } reads (Ref)$p; reads (Ref)$q; <block>",
    "struct Node *$p = (struct Node *)<new>; reads (Ref)$p; <block> see($p->key);",
    "void *$p = @to_raw(<new>); reads @from_raw($p); <block>",
    "char *$p = @slice(<new>); <block> see_text($p);",
    "struct Node *$p = (struct Node *)<new> + 1; reads (Ref)($p - 1); <block>",
    "uintptr_t $u = (uintptr_t)<new> | `1~7`;"
    " reads (Ref)($u >> 3 << 3); <block>",
    "for (char *$p = (char *)(<new>)->text + 8; *$p; ++$p) { churn(); see(*$p); }",
    "Ref $a = <ref>; void *$p = (void *)$a; <block> see((void *)$a == $p);",
    f"Ref *$p = (Ref *)(<new>)->child; {AGE} $p[1] = <new>; with $p[1]; <block>",
    f"Ref $a = <new>; {AGE} @put_raw((void **)$a->child, (void *)<new>);"
    " with $a->child[0]; <block>",
    f"Ref $a = <new>; {AGE} @put_word((void *)$a, (uintptr_t)<new>);"
    " with $a->child[0]; <block>",
    "Ref $a = <ref>; Word STILL_GC *$b = (Word STILL_GC *)still_alloc(0, 8);"
    " *$b = (uintptr_t)$a; reads (Ref)*$b; <block> see((Ref)*$b == $a);",
    "Ref $a = node(<new>, 0); void *$p = *(void *STILL_GC *)$a; $a->child[0] = 0;"
    " reads (Ref)$p; <block>",
    *(
        "struct Untyped STILL_GC *$a = `STILL_NEW(struct Untyped)"
        f"~STILL_NEW_ARRAY(struct Untyped, <n> + zero) + <i>`; {AGE} {use} <block>"
        for use in [
            "$a->raw = (struct Node *)<new>; reads (Ref)$a->raw;",
            "$a->address = (uintptr_t)<new>; reads (Ref)$a->address;",
            "@put((char *)$a->storage, <new>); reads @get((char *)$a->storage);",
            "$a->typed = <new>; with $a->typed;",
        ]
    ),
    "function char *$f(struct Node *$p) { reads (Ref)$p; <block> return $p->text; }"
    " end char *$a = $f((struct Node *)<ref>); <block> see_text($a);",
    "native_keep((void *)<new>); <block> see_node((Ref)native_take(), 1);",
    "function void *$f(void *$p) { reads (Ref)$p; <block> return (void *)<new>; } end"
    " pthread_t $t; void *$r; pthread_create(&$t, 0, $f, (void *)<ref>);"
    " pthread_join($t, &$r); reads (Ref)$r; <block>",
]

MALLOC = [
    "uintptr_t *$a = (uintptr_t *)calloc(1, 8), $o = 0, $w = (uintptr_t)<new>;"
    " `__atomic_store_n($a, $w, 5)~__atomic_exchange_n($a, $w, 5)"
    "~__atomic_compare_exchange_n($a, &$o, $w, 0, 5, 5)`;"
    " reads (Ref)__atomic_load_n($a, 5); <block> free($a);",
    "typedef `__int128~uint64_t __attribute__((vector_size(16)))` $t"
    " __attribute__((may_alias, aligned(8))); Ref $a = node(<new>, 0);"
    " $t *$b = ($t *)malloc(16); *$b = *($t *)$a; $a->child[0] = 0;"
    " reads @get($b); <block> free($b);",
    "Ref *$a = (Ref *)`malloc(<n> * 8)~calloc(<n>, 8)~aligned_alloc(64, 4096)`;"
    " $a[<i>] = <new>; with $a[<i>]; <block> free($a);",
    f"Ref *$a = (Ref *)malloc(<n> * 8); {FILL} {AGE}"
    " $a = (Ref *)realloc($a, `4096~300000`); with $a[<i>]; <block> free($a);",
    "Ref *$a = (Ref *)mmap(0, 8192, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);"
    " $a[600] = <new>; with $a[600]; <block> munmap($a, 8192);",
    "struct Link *$a = @link_to(@link_to(0, (void *)<new>), (void *)<new>);"
    " reads (Ref)$a->data; reads (Ref)$a->next->data; <block>"
    " free($a->next); free($a);",
    "struct Vector $v = {0, 0, 0, 8}; for (int i = 0; i < <n>; ++i)"
    " { Ref $r = <new>; @push(&$v, &$r); } with ((Ref *)$v.data)[<i>]; <block>"
    " free($v.data);",
    "struct Typed *$a = (struct Typed *)malloc(sizeof *$a);"
    " { struct Typed $t = {1, <new>, {{0, 0}, {0, <new>}}}; *$a = $t; }"
    " with $a->first; with $a->inner[1].second; <block> free($a);",
    *(
        f"Ref *$b = (Ref *)malloc(<n> * 8); {{ {start} {FILL} {AGE}"
        " `memcpy~@copy~@copy_words`($b, (void *)$a, <n> * 8 `~+ zero`);"
        f" memset((void *)$a, 0, <n> * 8); {finish} }} with $b[<i>]; <block> free($b);"
        for start, finish in ARRAYS
    ),
]

GLOBALS = [
    "shared void *$g; $g = (void *)<new>; reads (Ref)$g; <block>",
    "`static~static __thread~shared~shared __thread` uintptr_t $g;"
    " $g = (uintptr_t)<new>; reads (Ref)$g; <block>",
    "`static~static __thread~shared` void *$g[`600~5000`];"
    " @put_raw(&$g[<i> + 300], (void *)<new>); reads (Ref)$g[<i> + 300]; <block>",
    "`static~shared` struct Opaque $g; @put(&$g, <new>); reads @get(&$g); <block>",
    "`static~shared` char $g[64] __attribute__((aligned(8)));"
    " @put($g + 16, <new>); reads @get($g + 16); <block>",
    "pthread_key_t $k; pthread_key_create(&$k, 0);"
    " pthread_setspecific($k, (void *)<new>); reads (Ref)pthread_getspecific($k);"
    " <block> pthread_key_delete($k);",
]

STACK_BUFFERS = [
    "struct Opaque $a; @put(&$a, <new>); reads @get(&$a); <block>",
    "struct Opaque $a = {}, $b; @put(&$a.words[2], <new>); $b = $a;"
    " memset(&$a, 0, sizeof $a); reads @get(&$b.words[2]); <block>",
    "uint64_t $a[<n> `~+ zero`]; @put(&$a[<i>], <new>); reads @get(&$a[<i>]); <block>",
    "char $a[40] __attribute__((aligned(8))); @put($a + 8, <new>);"
    " reads @get($a + 8); <block>",
    "function void $f(struct Opaque $p) { reads @get(&$p); <block> } end"
    " struct Opaque $a = {{(void *)<new>}}; $f($a);",
    "function void $f(void *$p) { with (*(Ref *)$p); <block> } end"
    " Ref $a = <new>; $f(&$a); with $a; <block>",
]

SWAPS = [
    f"Ref $a = node(<new>, 0); {AGE} Ref $b = node(<new>, 0);"
    " typedef `uint16_t~uint32_t` __attribute__((may_alias)) $t;"
    " for (size_t i = 0; i < 16 / sizeof($t) + zero; ++i) { $t $h = (($t *)$a)[i];"
    " (($t *)$a)[i] = (($t *)$b)[i]; (($t *)$b)[i] = $h; } with $a; with $b; <block>",
    *on_arrays(
        f"{AGE} $a[0] = <new>;"
        " `@swap_bytes~@swap_blocks`((void *)&$a[0], (void *)&$a[<n> - 1], 8);"
    ),
    f"Ref $a = node(<new>, 0); {AGE} Ref $b = node(<new>, 1);"
    " `@swap_bytes~@swap_blocks`((void *)$a, (void *)$b, sizeof(struct Node));"
    " with $a; with $b; <block>",
    f"Ref $a = <new>; {AGE} Ref $b = node(<new>, 0);"
    " `@copy~@copy_words`((void *)$a, (void *)$b, 16); $b->child[0] = 0;"
    " with $a; <block>",
]

SORTS = on_arrays(
    "qsort((void *)$a, <n>, 8, @by_key);",
    "qsort((void *)$a, <n> < 6 ? <n> : 6, 8, @by_key_slowly);",
    "void (*volatile $s)(void *, size_t, size_t, __compar_fn_t) = qsort;"
    " $s((void *)$a, <n> < 6 ? <n> : 6, 8, @by_key_slowly);",
    "native_reverse((void *)$a, <n> < 6 ? <n> : 6, churn);",
    f"{AGE} $a[0] = <new>; native_reverse((void *)$a, 2, churn);",
)

LIBC = [
    'Ref $a = <new>; FILE *$f = fmemopen((void *)$a->text, 11, "r"); <block>'
    " see(fgetc($f)); fclose($f); see_node($a, 1);",
    'Ref $a = <new>; sscanf((char *)(<ref>)->text, "%lu", (uint64_t *)&$a->number);'
    " with $a; <block>",
    f"Ref $a = <new>; {AGE} Ref $b = node(<new>, 0);"
    " `bcopy((void *)$b, (void *)$a, 16 + zero)"
    "~native_copy((void *)$a, (void *)$b, 16)`;"
    " $b->child[0] = 0; with $a->child[0]; <block>",
    "char *$p = strchr((char *)(<new>)->text, '='); <block> see_text($p);",
    "char *$p = strstr((char *)(<new>)->text, \"=\"); <block> see_text($p);",
    "char *$p; see(strtol((char *)(<new>)->text, &$p, 10)); <block> see_text($p);",
    "for (char *$p = strtok((char *)(<new>)->text, \" =\"); $p;"
    " $p = strtok(0, \" =\")) { see_text($p); $p = 0; churn(); }",
    "char *$s; see_text(strtok_r((char *)(<new>)->text, \" \", &$s)); <block>"
    " see_text(strtok_r(0, \"=\", &$s));",
    "Ref $a = <new>; char *$p = stpcpy((char *)$a->text, \"ab\"); <block>"
    " *$p = 'c'; see_text((char *)$a->text);",
    "Ref $a = <new>; snprintf((char *)$a->text, 16, \"%d\", (int)<int>); <block>"
    " see_text((char *)$a->text);",
    f"Ref $a = <new>; {AGE} {{ Ref $b[2] = {{<new>, <new>}};"
    " `memcpy~memmove~mempcpy`((void *)$a->child, $b, 16 `~+ zero`); }"
    " with $a->child[1]; <block>",
    f"Ref $a = <new>; {AGE} {{ Ref $b[2] = {{<new>, <new>}};"
    " __builtin___`memcpy~memmove~mempcpy`_chk((void *)$a, $b, 16 + zero, 48); }"
    " with $a->child[0]; <block>",
]

# Only in C do Clang's builtins take references.
LIBC_WITHOUT_CASTS = [
    "char *$p = (char *)`strchr~strrchr`((<new>)->text, '='); <block> see_text($p);",
    "char *$p = (char *)memchr((<new>)->text, ' ', 16); <block> see_text($p);",
    "Ref $a = <ref>, $b = <ref>; <block> see(strlen($a->text));"
    " see(!strcmp($a->text, $b->text)); see(!memcmp($a->text, $b->text, 4 + zero));",
    "Ref $a = <new>; `strcpy($a->text, (<ref>)->text)"
    "~strncpy($a->text, (<ref>)->text, 3 + zero)~strcat($a->text, \"!\")`;"
    " <block> see_text((char *)$a->text);",
    f"Ref $a = <new>; {AGE} `memcpy~memmove~mempcpy`($a, node(<new>, 0), 16 `~+ zero`);"
    " with $a->child[0]; <block>",
    f"Ref $a = node(<ref>, 0); {AGE} memset($a, 0, 8 + zero); with $a; <block>",
]

VALUES = [
    "struct Value $s, *$v = &$s;",
    "STILL_LAYOUT(value_layout) struct Value $s = {}, *$v = &$s;",
    "shared struct Value $s[<n>]; struct Value *$v = &$s[<i>];",
    "STILL_LAYOUT(value_layout) static struct Value $s[<n>];"
    " struct Value *$v = &$s[<i>];",
    "struct Value *$v = (struct Value *)malloc(16);",
    "struct Value STILL_GC *$v = STILL_NEW_ARRAY(struct Value, <n> + zero) + <i>;",
    "struct Value STILL_GC *$v = &STILL_NEW(struct Untyped)->value;",
    "struct Value STILL_GC *$v ="
    " (struct Value STILL_GC *)still_alloc_object(&value_layout, 0, 0);",
]
TO_OBJECT = "{ Ref $r = <new>; $v->tag = OBJECT; $v->as.object = $r; }"
TO_NUMBER = "{ double $d = <int>; $v->tag = NUMBER; $v->as.number = $d; }"
SEE_VALUE = (
    "if ($v->tag == OBJECT) see_node($v->as.object, 1); else see($v->as.number);"
)

UNIONS = [
    f"{value} {AGE} {action} {SEE_VALUE}"
    for value in VALUES
    for action in [
        f"{TO_OBJECT} with $v->as.object; <block> {TO_NUMBER} churn();",
        f"if (<int> % 2) {TO_OBJECT} else {TO_NUMBER} <block>",
        f"{TO_NUMBER} for (int i = 0; i < 3; ++i) {{ {SEE_VALUE}"
        f" if ($v->tag == NUMBER) {TO_OBJECT} else {TO_NUMBER} churn(); }}",
        "struct Value $n = {NUMBER, {2.0}};"
        " struct Value $c = @choose(<int> % 3, @object_value(<new>), $n); churn();"
        " memcpy((void *)$v, &$c, sizeof $c); $c = $n; <block> @see_value($c);",
    ]
] + [
    "union { Ref object; `void *~uintptr_t `other; } $u; $u.object = <new>;"
    " __typeof__($u.other) $o = $u.other; $u.object = 0; <block>"
    " $u.other = $o; see_node($u.object, 1);",
]

SMALL_INTEGERS = [
    "void STILL_GC *$a = (void STILL_GC *)<int>; <block> see(@as_integer($a));",
    f"Ref $a = node(<ref>, 0); {AGE} $a->child[0] = (Ref)<int>; <block>"
    " see((uintptr_t)$a->child[0] + 1);",
    "Ref $a = <int> % 2 ? (Ref)(<int> + 1) : <new>; <block>"
    " if ((uintptr_t)$a < 4096) see((uintptr_t)$a); else see_node($a, 1);",
    "shared void STILL_GC *$g; $g = (void STILL_GC *)-<int>; <block>"
    " see(@as_integer($g));",
]


def sequence(kind, add):
    return (
        f"std::{kind}<Ref> $a; for (int i = 0; i < <n>; ++i) $a.{add}(<new>);"
        " with $a.front(); <block> auto $b = `$a~std::move($a)`; $a.clear(); churn();"
        " for (Ref each : $b) see_node(each, 1);"
    )


CONTAINERS = [
    sequence("vector", "push_back"),
    sequence("deque", "push_front"),
    sequence("list", "push_back"),
    sequence("forward_list", "push_front"),
    f"std::vector<Ref> $a(<n>); {FILL} $a.insert($a.begin(), <new>); {AGE}"
    " $a.erase($a.begin() + <i>); $a.shrink_to_fit(); with $a[<i>]; <block>",
    f"std::`map~unordered_map`<int, Ref> $a; {FILL} with $a.at(<i>); <block> {SEE_ALL}",
    "std::`map~unordered_map`<Ref, int> $a; Ref $k = <ref>; $a[$k] = 7;"
    " for (int i = 0; i < <n>; ++i) $a[<new>] = i; <block> see($a[$k]);"
    " uint64_t $s = 0; for (auto &each : $a) $s += each.first->key * each.second;"
    " see($s);",
    "std::set<Ref> $a; Ref $k = <ref>; for (int i = 0; i < <n>; ++i) $a.insert(<new>);"
    " $a.insert($k); <block> see($a.count($k)); see($a.erase($k));",
    f"std::vector<Ref> $a(<n>); {FILL} std::`sort~stable_sort~make_heap`"
    f"($a.begin(), $a.end(), +[](Ref a, Ref b) {{ if (a->key % 8 == 0) churn();"
    f" return a->key < b->key; }}); <block> {SEE_ALL}",
    *on_arrays("std::rotate((Ref *)$a, (Ref *)$a + 1, (Ref *)$a + <n>);")[:2],
    "std::array<Ref, 2> $a = {<new>, <new>}; std::swap($a[0], $a[1]); with $a[0];"
    " <block>",
    "auto $a = std::make_tuple('c', <new>, 2.0); with std::get<1>($a); <block>",
    "std::optional<Ref> $a; $a = <new>; with (*$a); <block>",
    "std::variant<double, Ref, std::string> $a = 1.0; $a = <new>;"
    " with std::get<1>($a); <block>",
    "std::any $a = <new>; reads std::any_cast<Ref>($a); <block>",
    "std::function<Ref()> $a = [held = <new>`~, more = std::string()`]"
    " { return held; }; reads $a(); <block>",
    "std::string_view $a((char *)(<new>)->text); <block> see_text($a.data());",
    "std::atomic<void *> $a((void *)<new>); reads (Ref)$a.load(); <block>",
    "try { throw `(void *)~(struct Node *)`<new>; } catch (void *$p)"
    " { reads (Ref)$p; <block> }",
    "try { throw std::vector<Ref>{<new>}; } catch (std::vector<Ref> &$p)"
    " { with $p[0]; <block> }",
]

SMART_POINTERS = [
    "auto $a = std::make_unique<Ref>(<new>); with (*$a); <block>",
    "auto $a = std::make_unique<Ref[]>(<n>); $a[<i>] = <new>; with $a[<i>]; <block>",
    "auto $a = std::make_shared<Ref>(<new>); std::weak_ptr<Ref> $w = $a;"
    " with (*$a); <block> see_node(*$w.lock(), 1);",
    "std::shared_ptr<Node> $a((Node *)<new>, +[](Node *last) { see(last->key); });"
    " reads (Ref)$a.get(); <block>",
    "auto *$a = new Symbol(\"new\", <new>); with $a->held(); <block> delete $a;",
]

CLASSES = [
    'Source *$a = &*make<Symbol>("name", <new>); with $a->held(); <block>',
    *(
        f'auto $a = make<Symbol>((const char *)`"short"~"too long to be kept inline"`,'
        f" <new>); {AGE} {use} <block> see_text($a->Name.c_str());"
        for use in [
            "$a->Maybe = <new>; with (*$a->Maybe);",
            "$a->Getter = [held = <new>] { return held; }; reads $a->Getter();",
            "$a->Vector.push_back(<new>); with $a->Vector[0];",
        ]
    ),
    *(
        f"auto $a = make<Collections>(); {AGE} for (int i = 0; i < <n>; ++i)"
        f" {{ {add} if (i == <i>) churn(); }} with {place}; <block> {see}"
        for add, place, see in [
            ("$a->Vector.push_back(<new>);", "$a->Vector[<i>]", ""),
            (
                "$a->List.push_front(<new>);",
                "$a->List.back()",
                "$a->List.reverse(); churn(); for (Ref e : $a->List) see_node(e, 0);",
            ),
            (
                "$a->Map[i * 101 % 257] = <new>;",
                "$a->Map.at(0)",
                "$a->Map.erase(101); churn();"
                " for (auto &e : $a->Map) see_node(e.second, 0);",
            ),
        ]
    ),
]

# A program picks a kind first, so that long lists do not crowd out short ones.
COMMON = [TYPED, TYPED, TYPED, HASHES, ORDER, RAW_POINTERS, RAW_POINTERS, MALLOC]
COMMON += [GLOBALS, STACK_BUFFERS, SWAPS, SORTS, LIBC, UNIONS, SMALL_INTEGERS]
KINDS = {
    ".c": COMMON + [LIBC_WITHOUT_CASTS],
    ".cpp": COMMON + 6 * [CONTAINERS] + 2 * [SMART_POINTERS, CLASSES],
}
