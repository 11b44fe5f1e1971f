"""Random programs in C, for the forms that Clang gives to references.

No expression has a side effect but allocation, so order of evaluation does not
matter. A variable never holds null; a field of a node may.
"""

import random
import re
from pathlib import Path

SUFFIX = ".c"
STRUCTS = ["One", "Two", "Mixed", "Weighted", "Large"]

# <ref>, <int> and <block> are new each time. <var>, which may be assigned, and
# the names and <struct> are the same throughout a template.
REFS = [
    "node(<ref>, <ref>, <int>)",
    "node(0, <ref>, <int>)",
    "either((<ref>)->child[<int> % 2], <ref>)",
    "(<int> % 3 ? <ref> : <ref>)",
    "native_node(<ref>, <ref>)",
    "__atomic_load_n(&<var>, __ATOMIC_ACQUIRE)",
    "((<struct>){.a = <ref>}).a",
]
INTS = ["(zero + <number>)", "(<ref>)->data[<int> % 2]", "(uint64_t)(<var> == <ref>)"]

# `global ...;` goes to file scope, and `with X` makes X a variable from then on.
STATEMENTS = [
    "Ref $a = <ref>; with $a;",
    "Ref $a = <ref>; with $a;",
    "<var> = <ref>;",
    "(<ref>)->child[<bit>] = <ref>;",
    "(<ref>)->data[<bit>] = <int>;",
    "churn();",
    "still_collect();",
    "observe_node(&<sum>, <ref>, 2);",
    "<struct> $a = {.a = <ref>}; with $a.a;",
    "<struct> $a = {.a = <ref>}, $b; <block> $b = $a; with $b.a;",
    "_Alignas(64) Ref $a[2] = {<ref>, <ref>}; with $a[zero];",
    "{ Ref $a[zero + 2]; $a[1] = <ref>; with $a[1]; <block> <var> = $a[1]; }",
    "static Ref $a; $a = <ref>; with $a;",
    "static _Thread_local <struct> $a; $a.a = <ref>; with $a.a;",
    "_Atomic(Ref) $a = <ref>; <block> <var> = $a;",
    "Ref $a = __atomic_exchange_n(&(<ref>)->child[0], <ref>, __ATOMIC_ACQ_REL);"
    " churn(); <var> = either($a, <var>);",
    "Ref $a = <ref>, $b = $a->child[<bit>];"
    " __atomic_compare_exchange_n(&$a->child[0], &$b, <ref>, 0, 5, 5);"
    " churn(); <var> = either($b, $a);",
    "Ref $a = <ref>, $b = <ref>; *$a = *$b;",
    "struct Node $a = *(<ref>); <block> *(<ref>) = $a;",
    "memmove((void *)<ref>, (void *)<ref>, 8 * (1 + <int> % 4));",
    "Ref $a = <ref>; memcpy((void *)&(<ref>)->child[1], &$a, sizeof $a);",
    "Ref STILL_GC *$a = &(<ref>)->child[<int> % 2]; <block> *$a = <ref>;",
    "Ref $a = <ref> + 1; <block> <var> = $a - 1;",
    "scramble_bytes((void *)(<ref>)->data, churn);",
    "if (<int> % 2) <block> else <block>",
    "for (uint64_t $a = 1 + <int> % 3; $a; --$a) <block>",
    "switch (<int> % 3) { case 0: <block> case 1: <block> break; default: <block> }",
    "global <linkage> <struct> $f(<struct> $p, Ref $q) {"
    " with $p.a; with $q; <block> return $p; } end"
    " <struct> $a = $f((<struct>){.a = <ref>}, <ref>); churn(); with $a.a;",
    "global <linkage> void $f(Ref *$p) { with (*$p); <block> *$p = <ref>; } end"
    " $f(&<var>);",
    "global static Ref $f(int $n, ...) { va_list $l; va_start($l, $n); churn();"
    " <struct> $p = va_arg($l, <struct>); va_end($l); with $p.a; <block>"
    " return <ref>; } end <var> = $f(1, (<struct>){.a = <ref>});",
    "global <linkage> Ref $f(Ref $p, uint64_t $n) { with $p; <block>"
    " if (!$n) return $p; __attribute__((musttail)) return $f(<ref>, $n - 1); } end"
    " <var> = $f(<ref>, <int> % 3);",
    "global static void $f(void *$p) { with (*(Ref *)$p); <block> } end"
    " <runner>($f, &<var>);",
    "global static jmp_buf $j; __attribute__((weak)) void $f(Ref $p) { with $p;"
    " <block> longjmp($j, 1); } end Ref $a = <ref>, $b = <ref>;"
    " if (!setjmp($j)) $f($a); with $a; with $b;",
]


class Program:
    def __init__(self, seed, size):
        self.random, self.name, self.fuel = random.Random(seed), f"p{seed}", size
        self.definitions, self.count = [f"static uint64_t {self.name}_sum;"], 0
        self.statements = self.random.sample(STATEMENTS, 10)

    def expression(self, templates, simplest, scope, depth):
        if depth > 2 or self.random.random() < 0.6:
            return simplest
        return self.expand(self.random.choice(templates), scope, depth + 1)

    def block(self, scope):
        scope, lines = list(scope), []
        for _ in range(self.random.randint(1, 3)):
            if self.fuel > 0:
                self.fuel -= 1
                lines.append(self.expand(self.random.choice(self.statements), scope))
        look = f"observe_node(&<sum>, {self.random.choice(scope)}, 2);"
        return "\n".join(["{", *lines, self.expand("churn(); " + look, scope), "}"])

    def expand(self, template, scope, depth=0):
        self.count += 1
        choose = self.random.choice
        for pattern, text in {
            "$": f"{self.name}_{self.count}",
            "<sum>": f"{self.name}_sum",
            "<struct>": choose(STRUCTS),
            "<linkage>": choose(["static", "__attribute__((weak))"]),
            "<runner>": choose(["call_back", "call_on_new_thread"]),
            "<var>": choose(scope) if scope else "",
        }.items():
            template = template.replace(pattern, text)
        if template.startswith("global "):
            definition, template = template.removeprefix("global ").split(" end ")
            self.definitions.append(self.fill(definition, [], depth))
        return self.fill(template, list(scope) if template[0] == "{" else scope, depth)

    def fill(self, template, scope, depth):
        def replacement(match):
            if match[1]:
                scope.append(match[1])
                return ""
            if match[2] == "block":
                return self.block(scope)
            if match[2] == "ref":
                return self.expression(REFS, self.random.choice(scope), scope, depth)
            if match[2] == "int":
                return self.expression(
                    INTS, f"{self.random.randrange(99)}u", scope, depth
                )
            return str(self.random.randrange(2 if match[2] == "bit" else 99))

        return re.sub(r"with ([^;]+);|<(\w+)>", replacement, template)

    def text(self):
        blocks = []
        while self.fuel > 0:
            blocks.append(self.block(["first", "second"]))
        return "\n".join(
            [
                *self.definitions,
                f"uint64_t {self.name}(void) {{",
                "Ref first = node(0, 0, 1), second = node(first, 0, 2);",
                *blocks,
                f"return {self.name}_sum;\n}}",
            ]
        )


def module(seeds, variant, size):
    table = ", ".join(f"{{{seed}, p{seed}}}" for seed in seeds)
    return "\n".join(
        [
            (Path(__file__).parent / "Inputs/prelude.h").read_text(),
            # A statement in C is several constructs' worth of IR.
            *(Program(seed, size // 3).text() for seed in seeds),
            "const struct { uint64_t seed, (*run)(void); }",
            f"Programs[] = {{{table}}};",
            f"const uint64_t ProgramCount = {len(seeds)};\n",
        ]
    )


def without_collection(text):
    return "#define NEVER_COLLECT\n" + text
