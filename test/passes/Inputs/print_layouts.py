"""Prints the meaning of the layout that each function of an IR file allocates."""

import re
import sys

ALIGN_16, AMBIGUOUS, HOLDS_AMBIGUOUS = 1, 2, 4
text = open(sys.argv[1]).read()
constants = dict(re.findall(r"^(@still\.[\w.]+) = .* constant (.*), align", text, re.M))


def fields(name):
    if name == "null":
        return []
    if "zeroinitializer" in constants[name]:
        return [0]
    values = re.findall(r"(?:i32|i64|ptr) (\d+|null|@[\w.]+)", constants[name])
    return [int(value) if value.isdigit() else value for value in values]


def words(name, seen):
    """The offsets of references and of ambiguous words."""
    _, flags, _, _, refs, cases, _, _ = fields(name)
    offsets, cases = fields(refs), fields(cases)
    seen[name] = len(offsets) + len(cases) // 6
    found = ([], offsets) if flags & AMBIGUOUS else (offsets, [])
    for start, part in zip(cases[4::6], cases[5::6]):
        references, ambiguous = words(part, seen)
        assert not ambiguous or flags & HOLDS_AMBIGUOUS
        found[0].extend(start + offset for offset in references)
        found[1].extend(start + offset for offset in ambiguous)
    return found


def describe(name):
    size, flags, *_, element, _ = fields(name)
    parts, seen = [f"{size} bytes"] + ["aligned"] * (flags & ALIGN_16), {}
    for kind, offsets in zip(("references", "ambiguous"), words(name, seen)):
        offsets.sort()
        if len(offsets) > 8:
            count = f"({len(set(offsets))} in {sum(seen.values())} entries)"
            offsets = [*offsets[:2], "...", offsets[-1], count]
        if offsets:
            parts.append(" ".join(map(str, [kind, *offsets])))
    if element != "null":
        assert not words(element, {})[1] or flags & HOLDS_AMBIGUOUS
        parts.append(f"then each: {describe(element)}")
    return ", ".join(parts)


for function, body in re.findall(r"^define [^@]*@(\w+)(.*?)^}", text, re.M | re.S):
    for layout in re.findall(r"@still_alloc_object\(ptr (@[\w.]+)", body):
        print(f"{function}: {describe(layout)}")
