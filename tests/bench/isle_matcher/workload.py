"""Seeded random ISLE rules over prelude.isle, and a graph of values on which they often match.

A pattern is (OPERATOR, WIDTH, PART...), or the name of a variable.
"""

import random
import re
from pathlib import Path

PRELUDE = (Path(__file__).parent / "prelude.isle").read_text()
UNARY, BINARY = (re.search(rf"\(type {name} \(enum (.*)\)\)", PRELUDE)[1].split()
                 for name in ("Unary", "Binary"))
ARITY = {**dict.fromkeys(UNARY, 1), **dict.fromkeys(BINARY, 2), "Select": 3}
WIDTHS = (8, 16, 32, 64)
CONSTANTS = (0, 1, 2, 3, 8, 31, 255)
POWER = "(power_of_two _)"

Pattern = tuple | str


def macros(extractor: str) -> str:
    shapes = {**{op: f"One (Unary.{op})" for op in UNARY}, "Select": "Select", "Const": "Const",
              **{op: f"Two (Binary.{op})" for op in BINARY}}
    text = ""
    for op, variant in shapes.items():
        parts = " ".join("abc"[:ARITY.get(op, 1)])
        sorts = " Value" * ARITY[op] if op in ARITY else " u32"
        text += (f"(decl {extractor}{op} (u8{sorts}) Value) (extractor ({extractor}{op} w {parts}) "
                 f"({extractor} w (Inst.{variant} {parts})))\n")
    return text


def spell(pattern: Pattern | int, extractor: str) -> str:
    if not isinstance(pattern, tuple):
        return str(pattern)
    return f"({extractor}{' '.join(spell(part, extractor) for part in pattern)})"


def shape(pattern: Pattern) -> str:
    return re.sub(r"\b[xy]\b", "_", spell(pattern, ""))


def size(pattern: Pattern) -> int:
    return len(re.findall(r"\(|\d+", shape(pattern)))


class Workload:
    def __init__(self, count: int) -> None:
        self.random = random.Random(1)
        # Of two rules of one shape, one would shadow the other.
        shapes: dict[str, Pattern] = {}
        while len(shapes) < count:
            pattern = self.operator(0)
            shapes[shape(pattern)] = pattern
        self.patterns = list(shapes.values())
        self.nodes = [(0, 0, 0, 0, 0, 0)]

    def operator(self, depth: int) -> Pattern:
        op = self.random.choices(list(ARITY), list(ARITY.values()))[0]
        width = "w" if depth == 0 else "_"
        if depth == 0 and self.random.random() < 0.3:
            width = f"w @ {self.random.choice(WIDTHS)}"
        parts = [self.operand(depth + 1) for _ in range(ARITY[op])]
        if depth == 0 and all(isinstance(part, str) for part in parts):
            parts[0] = self.operator(1)
        return (op, width, *parts)

    def operand(self, depth: int) -> Pattern:
        roll = self.random.random()
        if roll < 0.2:
            return ("Const", "_", self.random.choice((*CONSTANTS, POWER)))
        if roll < (0.65, 0.3, 0)[depth - 1]:
            return self.operator(depth)
        return self.random.choice(("x", "y", "_", "_"))

    def rule(self, number: int, head: str, left: str) -> str:
        guard = "(if-let _ (narrow w)) " * (number % 5 == 0)
        used = " ".join(name if re.search(rf"\b{name}\b", left) else "0" for name in "xy")
        return f"(rule {head} {left}) {guard}(emit {number} {used}))\n"

    def rules(self) -> str:
        """Each pattern is a rule of `lower`, where a larger one wins, and one of `simplify`."""
        text = PRELUDE + macros("first") + macros("each")
        for number, pattern in enumerate(sorted(self.patterns, key=size)):
            text += self.rule(number, f"{number} (lower", spell(pattern, "first"))
            text += self.rule(number, "(simplify", spell(pattern, "each"))
        return text

    def add(self, pattern: Pattern, bound: dict[str, int]) -> int:
        """Adds nodes that match the pattern, but for a few changes. Returns the root."""
        if isinstance(pattern, str) or self.random.random() < 0.1:
            other = self.random.randrange(max(0, len(self.nodes) - 50), len(self.nodes))
            return bound.setdefault(pattern, other) if pattern in ("x", "y") else other
        op, width, *parts = pattern
        if op == "Const":
            fields = [0, 16 if parts[0] == POWER else parts[0]]
        else:
            head = ([3] if op == "Select" else [1, UNARY.index(op)] if op in UNARY
                    else [2, BINARY.index(op)])
            fields = head + [self.add(part, bound) for part in parts]
        equal = self.random.randrange(len(self.nodes)) if self.random.random() < 0.3 else 0
        bits = int(width.split()[-1]) if "@" in width else self.random.choice(WIDTHS)
        self.nodes.append((bits, equal, *fields, 0, 0)[:6])
        return len(self.nodes) - 1

    def graph(self, count: int) -> str:
        while len(self.nodes) < count:
            self.add(self.random.choice(self.patterns), {})
        return "".join(" ".join(map(str, node)) + "\n" for node in self.nodes)
