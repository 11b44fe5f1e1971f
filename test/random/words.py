"""How each value encoding boxes, tests and unboxes a word."""

from typing import NamedTuple

from builder import INT, NODE, REF, WORD, number


class Encoding(NamedTuple):
    name: str
    tag_mask: int = 0  # The bits that are not part of an address.
    node_tags: tuple = (0,)
    immediate_tag: int = 0  # Zero if there are no immediates.

    @property
    def interior(self):
        """Whether a pointer into an object may leave its function."""
        return not self.name.endswith(",starts")

    @property
    def step(self):
        """The least distance between two addresses with the same tag."""
        return 8 if self.tag_mask & 1 else 1

    def box(self, code, node, random):
        tag = random.choice(self.node_tags)
        return code.offset(WORD, node, tag) if tag else node.as_kind(WORD)

    def immediate(self, code, value):
        # Large enough to fall inside the heap, if it were taken for an address.
        payload = code.binary("and", code.binary("shl", value, 3), (1 << 47) - 1)
        bits = code.binary("or", payload, self.immediate_tag)
        return code.op(WORD, f"inttoptr {bits} to {REF}")

    def tag(self, code, word):
        if not self.tag_mask:
            return number(0)
        bits = code.op(INT, f"ptrtoint {word} to i64")
        return code.binary("and", bits, self.tag_mask)

    def payload(self, code, word):
        return code.binary("lshr", code.op(INT, f"ptrtoint {word} to i64"), 3)

    def is_node(self, code, word):
        present = code.compare("ne", word, "null")
        if not self.immediate_tag:
            return present
        tagged = code.compare("ne", self.tag(code, word), self.immediate_tag)
        return code.binary("and", present, tagged)

    def unbox(self, code, word):
        if self.node_tags == (0,):
            return word.as_kind(NODE)
        if len(self.node_tags) == 1:
            return code.offset(NODE, word, -self.node_tags[0])
        return code.call(NODE, "llvm.ptrmask.p1.i64", word, number(~self.tag_mask))


PLAIN = Encoding("plain")
ENCODINGS = [
    PLAIN,
    Encoding("odd-immediates", 1, (0,), 1),
    Encoding("nan-box=FFFC-FFFE", -1 << 48, (-4 << 48, -2 << 48), 0x4000 << 48),
    Encoding("low-tags=3:0+2+5", 7, (2, 5), 1),
    Encoding("odd-immediates,starts", 1, (0,), 1),
    Encoding("nan-box=FFFC-FFFC", -1 << 48, (-4 << 48,), 0x4000 << 48),
    Encoding("low-tags=2:0+3,starts", 3, (3,), 1),
]
