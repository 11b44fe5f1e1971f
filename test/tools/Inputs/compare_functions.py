"""compare_functions.py INCLUDE LIBRARIES TABLE: prints where they disagree."""

import json
import re
import subprocess
import sys

include, libraries, table = sys.argv[1:]
HEADERS = ["gc", "native", "threads", "fibers", "tasks", "check"]
SOURCE = "".join(f"#include <stillpoint/{name}.h>\n" for name in HEADERS)
LETTERS = {"void": "v", "ptr addrspace(1)": "r", "ptr": "p", "i32": "i", "i64": "l"}


def clang(source, *options):
    command = ["clang", f"-I{include}", "-xc", "-", *options]
    return subprocess.check_output(command, input=source, text=True)


def declarations():
    """Each function that the headers declare, and whether it is a leaf."""
    tree = json.loads(clang(SOURCE, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    return {
        node["name"]: "AnnotateAttr" in json.dumps(node)
        for node in tree["inner"]
        if node["kind"] == "FunctionDecl" and node.get("storageClass") != "static"
        if not node["name"].endswith("_marker")
    }


def prototypes(names):
    uses = f"void *uses[] = {{{', '.join(names)}}};"
    text = clang(SOURCE + uses, "-S", "-emit-llvm", "-o", "-").replace(" noundef", "")
    return {
        name: LETTERS[result]
        + f"({''.join(LETTERS[each] for each in parameters.split(', ') if each)})"
        for result, name, parameters in re.findall(r"declare (.*) @(\w+)\((.*)\)", text)
    }


def defined(library):
    text = subprocess.check_output(["llvm-nm", f"{libraries}/{library}"], text=True)
    return set(re.findall(r" T (still_\w+)", text))


def faults():
    rows = {
        name: (prototype, properties.split(" | "))
        for name, prototype, properties in re.findall(
            r'^STILL_FUNCTION\((\w+), *"(.*)", *(.*)\)', open(table).read(), re.M
        )
    }
    is_leaf = declarations()
    declared = prototypes(is_leaf)
    ours, boehm = defined("libstillpoint.so"), defined("libstillpoint_conservative.a")
    for name in declared.keys() - rows.keys():
        yield f"{name}: no row"
    for name, (prototype, properties) in rows.items():
        if "NoSymbol" in properties:
            if name in ours:
                yield f"{name}: NoSymbol, but the runtime defines it"
            continue
        if (header := declared.get(name)) != prototype:
            yield f"{name}: the table has {prototype}, and the header {header}"
        if name not in ours:
            yield f"{name}: the runtime does not define it"
        # The plugin turns each raise into a call of its stub.
        if name == "still_raise":
            continue
        is_plain = "Inserted" not in properties
        if is_plain and ("Leaf" in properties) != is_leaf.get(name):
            yield f"{name}: Leaf disagrees with STILL_LEAF"
        if "Inlined" not in properties and ("OnBoehm" in properties) != (name in boehm):
            yield f"{name}: OnBoehm disagrees with that runtime"


found = list(faults())
print("\n".join(found))
sys.exit(bool(found))
