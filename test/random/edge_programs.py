"""Random programs in C and C++, across files, that mix references with raw pointers,
integers, bytes and native code. edge_constructs.py has what they are made of."""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

from edge_constructs import KINDS

INPUTS = Path(__file__).parent / "Inputs"
HELPERS = re.findall(r"^HELPER\(.*?, (\w+)\)", (INPUTS / "edge.h").read_text(), re.M)
# The C++ file's header comes precompiled.
FILES = {
    "plain.c": '#include "edge.h"',
    "fortified.c": '#define _FORTIFY_SOURCE 3\n#include "edge.h"',
    "objects.cpp": "",
}


@dataclass
class Scope:
    file: str
    assignable: list = field(default_factory=list)
    readable: list = field(default_factory=list)
    # The places that the innermost construct has added.
    newest: list = field(default_factory=list)

    def inner(self):
        return Scope(self.file, list(self.assignable), list(self.readable))


class Program:
    def __init__(self, seed, size):
        self.random, self.name, self.count = random.Random(seed), f"p{seed}", 0
        self.fuel = self.random.randint(1, size)
        self.declarations, self.definitions = [], {file: [] for file in FILES}
        entry = f"function void {self.name}(void) {{ <blocks> }} end"
        self.construct(entry, Scope(""))

    def new(self, scope):
        child = self.ref(scope) if self.random.random() < 0.4 else "0"
        return f"node({child}, {self.random.randrange(999)})"

    def ref(self, scope):
        if not scope.readable or self.random.random() < 0.4:
            return self.new(scope)
        place = self.random.choice(scope.readable)
        if self.random.random() < 0.2:
            return f"either(({place})->child[{self.random.randrange(2)}], {place})"
        return f"({place})"

    def int(self, scope):
        known, unknown = "(uint64_t)", "zero + "
        return f"({self.random.choice([known, unknown])}{self.random.randrange(99)})"

    def statement(self, scope):
        self.fuel -= 1
        kind = self.random.choice(KINDS[Path(scope.file).suffix])
        return f"{{ {self.construct(self.random.choice(kind), scope.inner())} }}\n"

    def block(self, scope):
        count = min(self.fuel, self.random.randint(0, 2))
        statements = [self.statement(scope) for _ in range(count) if self.fuel > 0]
        collect = self.random.choice(["", "", "still_collect(); churn();"])
        looks = [f"see_node({place}, 2);" for place in scope.newest]
        return "".join(["{\n", *statements, "churn(); ", collect, *looks, "}\n"])

    def blocks(self, scope):
        statements = []
        while self.fuel > 0:
            statements.append(self.statement(scope))
        return "".join(statements)

    def define(self, declaration, make_definition):
        file = self.random.choice(list(FILES))
        self.declarations.append(f"extern {declaration};")
        definition = make_definition(Scope(file))
        self.definitions[file].append(definition)
        return ""

    def construct(self, text, scope):
        self.count += 1
        choose = self.random.choice
        length = choose([2, 3, 5, 9, 70])
        text = re.sub("`(.*?)`", lambda m: choose(m[1].split("~")), text)
        text = re.sub("@", lambda _: choose(["", "far_"]), text)
        for hole, filling in {
            "$": f"{self.name}_{self.count}",
            "<n>": length,
            "<i>": self.random.randrange(length),
            "<place>": choose(scope.assignable or ["node(0, 0)->child[0]"]),
        }.items():
            text = text.replace(hole, str(filling))
        text = re.sub(
            r"\bfunction (([^{]*) {.*}) end",
            lambda m: self.define(m[2], lambda inner: self.fill(m[1], inner)),
            text,
        )
        text = re.sub(
            r"\bshared ([^;]*);",
            lambda m: self.define(m[1], lambda _: f"{m[1]};"),
            text,
        )
        return self.fill(text, scope)

    def fill(self, text, scope):
        def replacement(match):
            verb, place, hole = match.groups()
            if hole:
                return getattr(self, hole)(scope)
            scope.newest.append(place)
            scope.readable.append(place)
            if verb == "with":
                scope.assignable.append(place)
            return ""

        holes = r"\b(with|reads) ([^;]+);|(?<!\w)<(new|ref|int|blocks?)>"
        return re.sub(holes, replacement, text)


def write_files(seeds, size, directory):
    """Each program is the same whichever others it is written with."""
    programs = [Program(seed, size) for seed in seeds]
    declarations = [f"extern __typeof__({name}) far_{name};" for name in HELPERS]
    declarations += [line for program in programs for line in program.declarations]
    table = "".join(f"{{{seed}, p{seed}}}, " for seed in seeds)
    for file, start in FILES.items():
        lines = declarations
        if file.endswith(".cpp"):
            lines = ['extern "C" {', *lines, "}"]
        lines = [start, *lines, *(d for p in programs for d in p.definitions[file])]
        if file == "plain.c":
            lines.append("const struct { long seed; void (*run)(void); }")
            lines.append(f"programs[] = {{{table}{{0}}}};")
        (directory / file).write_text("\n".join(lines) + "\n")
