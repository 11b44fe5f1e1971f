"""Random programs in LLVM IR, many to a module."""

import re
from pathlib import Path

import calls  # noqa: F401 (registers constructs)
import statements  # noqa: F401 (registers constructs)
from builder import INT, NODE, RAW, SLOT, WORD, listed
from function import Function, Program
from words import ENCODINGS

SUFFIX = ".ll"
VARIANTS = ENCODINGS


def word_observer(encoding):
    """Observes a word's tag and, to some depth, all that it leads to."""
    program = Program(0, encoding, 0)
    f = Function(program, [RAW, WORD, INT])
    f.name, (sum, word, depth) = "@observe_word", f.parameters
    f.call(None, "observe", sum, encoding.tag(f, word))

    def node():
        start, deeper = encoding.unbox(f, word), f.binary("sub", depth, 1)
        for index in (2, 3):
            f.call(None, "observe", sum, f.load(INT, f.field(SLOT, start, index)))
        f.leave_if(f.compare("eq", depth, 0), lambda: f.do("ret void"))
        for index in (0, 1):
            child = f.load(WORD, f.field(SLOT, start, index))
            f.call(None, "observe_word", sum, child, deeper)

    def immediate():
        if encoding.immediate_tag:
            f.call(None, "observe", sum, encoding.payload(f, word))

    f.branch(encoding.is_node(f, word), node, immediate)
    f.do("ret void")
    f.define("void", attributes="noinline")
    return program.definitions[-1]


def program_text(seed, encoding, size):
    program = Program(seed, encoding, size)
    f = Function(program)
    f.name, f.is_entry = f"@{program.name}", True
    f.make(NODE)
    while program.fuel > 0:
        f.statements()
    f.safepoint()
    f.observe_some(6)
    f.do(f"ret {f.load(INT, program.sum)}")
    f.define("i64")
    return "\n".join(program.definitions)


def module(seeds, encoding, size):
    table = listed(f"{{ i64, ptr }} {{ i64 {seed}, ptr @p{seed} }}" for seed in seeds)
    return "\n".join(
        [
            (Path(__file__).parent / "Inputs/prelude.ll").read_text(),
            word_observer(encoding),
            *(program_text(seed, encoding, size) for seed in seeds),
            f"@Programs = constant [{len(seeds)} x {{ i64, ptr }}] [{table}]",
            f"@ProgramCount = constant i64 {len(seeds)}",
            "!llvm.module.flags = !{!0}",
            f'!0 = !{{i32 1, !"stillpoint.encoding", !"{encoding.name}"}}\n',
        ]
    )


def without_collection(text):
    """Without the plugin, LLVM miscompiles tail calls with stack arguments."""
    return re.sub(
        r' gc "stillpoint"| (must)?tail\b| (tail|cold|preserve_most)cc', "", text
    )
