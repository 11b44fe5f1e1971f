"""random_programs.py SCRATCH FIRST COUNT STILLC... -- OCAMLOPT...

Checks that well-typed random programs print the same from both compilers. They mix
the things that the front end represents specially: nested data, closures, patterns,
exceptions, mutation, comparison and hashing. Each seed is one program.
"""

import itertools
import os
import random
import subprocess
import sys
from pathlib import Path

PRELUDE = """
let trace = ref 0
let[@inline never] tick n = trace := (!trace * 31 + n) land 0xffffff
let[@inline never] keep x = List.hd (Sys.opaque_identity [x])
let rec repeat n f x = if n = 0 then x else repeat (n - 1) f (f x)
let rec build n f = if n = 0 then [] else let x = f n in x :: build (n - 1) f
exception Stop of int
"""
CONSTANTS = {
    "int": ["0", "1", "2", "(-1)", "max_int", "min_int"],
    "float": ["0.", "1.5", "(-2.)"],
    "char": ["'a'", "'b'", "'\\255'"],
    "string": ['""', '"a"', '"abcdefghi"'],
    "bool": ["true", "false"],
    "unit": ["()"],
}


class Generator:
    """A type is a name, or a tuple of its kind and its arguments."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.names = (f"v{n}" for n in itertools.count())
        self.variants, self.records, self.text = {}, {}, [PRELUDE]
        for n in range(6):
            self.declare(f"t{n}")

    def several(self, make, least, most):
        return [make() for _ in range(self.random.randint(least, most))]

    def type(self, depth=2, functions=False):
        kinds = ["*", "*", "option", "list", "array", "ref"] + ["->"] * 2 * functions
        if depth == 0 or self.random.random() < 0.4:
            return self.pick(["int", *CONSTANTS, *self.variants, *self.records])
        kind = self.pick(kinds)
        counts = {"*": (2, 4), "->": (2, 2)}.get(kind, (1, 1))
        return kind, *self.several(lambda: self.type(depth - 1, functions), *counts)

    def spell(self, t):
        if isinstance(t, str):
            return t
        parts = [self.spell(part) for part in t[1:]]
        return f"({f' {t[0]} '.join(parts) if parts[1:] else f'{parts[0]} {t[0]}'})"

    def declare(self, name):
        def part():
            return self.type(1)

        if self.random.random() < 0.4:
            fields = {next(self.names): t for t in self.several(part, 1, 4)}
            marks = self.pick([[""], ["", "mutable "]])
            body = [f"{self.pick(marks)}{f}:{self.spell(t)}" for f, t in fields.items()]
            self.text.append(f"type {name} = {{ {'; '.join(body)} }}")
            self.records[name] = fields
            return
        shapes = self.several(lambda: self.several(part, 0, 2), 1, 4)
        shapes += self.pick([[], [["int"]], [[part(), name]]])
        self.variants[name] = {next(self.names).upper(): s for s in shapes}
        cases = [
            label + " of " * bool(shape) + " * ".join(map(self.spell, shape))
            for label, shape in self.variants[name].items()
        ]
        self.text.append(f"type {name} = {' | '.join(cases)}")

    def compound(self, t, part, shallow):
        """The syntax that expressions and patterns of type t share."""
        if t in CONSTANTS:
            return self.pick([c for c in CONSTANTS[t] if "_" not in c])
        if t in self.records:
            fields = self.records[t].items()
            return "{" + "; ".join(f"{f} = {part(u)}" for f, u in fields) + "}"
        if t in self.variants:
            cases = list(self.variants[t].items())
            label, shape = cases[0] if shallow else self.pick(cases)
            return f"({label} ({', '.join(map(part, shape))}))" if shape else label
        kind, first = t[:2]
        if kind == "*":
            return f"({', '.join(map(part, t[1:]))})"
        if kind == "ref":
            return f"{{contents = {part(first)}}}"
        if kind == "option":
            return f"(Some {part(first)})" if self.pick([0, 1, 1]) else "None"
        elements = "; ".join(self.several(lambda: part(first), 0, 2))
        return f"[{elements}]" if kind == "list" else f"[|{elements}|]"

    def pattern(self, t, depth, bound):
        if depth == 0 or t[0] == "->" or self.random.random() < 0.25:
            if bound is None:
                return "_"
            bound.append((next(self.names), t))
            return bound[-1][0]
        if self.random.random() < 0.15:
            return f"({self.pattern(t, depth, None)} | {self.pattern(t, depth, None)})"
        return self.compound(t, lambda u: self.pattern(u, depth - 1, bound), False)

    def expression(self, t, depth, scope):
        def of(u, *bound):
            return self.expression(u, max(depth - 1, 0), scope + list(bound))

        def arm():
            bound = []
            pattern = self.pattern(u, 3, bound)
            guard = f" when {of('bool', *bound)}" if self.pick([0, 0, 1]) else ""
            return f"{pattern}{guard} -> {of(t, *bound)}"

        def plain():
            if t[0] == "->":
                return f"(fun {x} -> {of(t[2], (x, t[1]))})"
            if t in CONSTANTS:
                return self.pick(CONSTANTS[t])
            return self.compound(t, of, depth == 0)

        x, y, n = next(self.names), next(self.names), self.random.randrange(100)
        known = [name for name, u in scope if u == t]
        if known and self.random.random() < (0.2 if depth else 0.8):
            return self.pick(known)
        if depth == 0:
            return plain()
        u = self.pick([self.type(2, True), self.pick(scope)[1]])
        data = self.type()
        forms = [
            plain,
            plain,
            lambda: f"(keep {plain()})",
            lambda: f"(tick {n}; {of(t)})",
            lambda: f"(let {x} = {of(u)} in {of(t, (x, u))})",
            lambda: f"(if {of('bool')} then {of(t)} else {of(t)})",
            lambda: f"(match {of(u)} with {arm()} | {arm()} | {arm()} | _ -> {of(t)})",
            lambda: f"(let {x} = {of(('->', u, t))} in {x} {of(u)})",
            lambda: f"(repeat 2 {of(('->', t, t))} {of(t)})",
            lambda: f"(let {x} = ref {of(t)} in for _ = 1 to 2 do "
            f"let {y} = !{x} in {x} := {of(t, (y, t))} done; !{x})",
            lambda: f"(let {x} = Array.make 2 {of(t)} in {x}.(1) <- {of(t)}; "
            f"(keep {x}).({n % 2}))",
            lambda: f"(List.nth (build 3 (fun {x} -> {of(t, (x, 'int'))})) {n % 3})",
            lambda: f"(try if {of('bool')} then raise (Stop {of('int')}); {of(t)} "
            f"with Stop {x} -> {of(t, (x, 'int'))})",
        ]
        operators = {
            "int": [(o, "int") for o in "+ - * land lxor".split()],
            "bool": [(o, data) for o in "= <> < >=".split()] + [("&&", "bool")],
            "float": [("+.", "float")],
            "string": [("^", "string")],
        }
        for operator, v in operators.get(t, []):
            forms.append(lambda o=operator, v=v: f"({of(v)} {o} {of(v)})")
        if t == "int":
            forms.append(lambda: f"(compare {of(data)} {of(data)})")
        if self.random.random() < 0.01:
            # Asking about identity changes how a type is represented.
            return f"(let {x} = {of(t)} in ignore ({x} == {x}); {x})"
        return self.pick(forms)()

    def program(self):
        scope = [("(Array.length Sys.argv)", "int")]
        for _ in range(12):
            name, t, data = next(self.names), self.type(2, True), self.type()
            value = self.expression(t, 3, scope)
            self.text.append(f"let {name} : {self.spell(t)} = {value}")
            scope.append((name, t))
            self.text.append(
                f"let () = let x : {self.spell(data)} = "
                f"{self.expression(data, 4, scope)} in "
                'Printf.printf "%d %d\\n" (Hashtbl.hash x) !trace'
            )
        return "\n".join(self.text)


def output(compiler, directory):
    subprocess.run([*compiler, "random.ml", "-o", "random"], cwd=directory, check=True)
    environment = {**os.environ, "STILL_OPTIONS": "stress=1:verify=1"}
    return subprocess.check_output([directory / "random"], env=environment, timeout=60)


def main():
    split = sys.argv.index("--")
    scratch, first, count, *stillc = sys.argv[1:split]
    ocamlopt = sys.argv[split:][1:]
    directory = Path(scratch).resolve()
    directory.mkdir(exist_ok=True)
    failed = compared = 0
    for seed in range(int(first), int(first) + int(count)):
        text = Generator(seed).program()
        (directory / "random.ml").write_text(text)
        level = f"-O{seed % 2 * 2}"
        try:
            expected = output([*ocamlopt, "-w", "-a"], directory)
        except subprocess.CalledProcessError:
            print(f"ocamlopt fails on seed {seed}")  # It has faults of its own.
            continue
        compared += 1
        if output([*stillc, level], directory) != expected:
            failed += 1
            (directory / f"seed{seed}.ml").write_text(text)
            print(f"{directory}/seed{seed}.ml differs at {level}", flush=True)
    print(f"{compared} programs, {failed} failed")
    return failed > 0 or compared == 0


sys.exit(main())
