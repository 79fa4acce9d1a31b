"""Holds `skerry synth rewrites` to an unpruned enumeration that shares nothing with it.

The oracle writes SMT-LIB's operators in Python, builds every tree, and compares whole truth tables.
"""

import functools
import itertools
import json
import re
import unittest
from collections.abc import Callable, Iterator

from harness import SKERRY, ScratchCase, run
from synthesizing import SMT, parse, synthesize

B, V = "$Bool", "$BV4"
Table = bytes  # A row for each value of three 4-bit digits. A Boolean is its digit's lowest bit.
Tree = tuple[str, Table, tuple[str, ...]]  # Its type, its table, and the types of its arguments.


def signed(x: int) -> int:
    return x - 16 if x > 7 else x


def quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def operators() -> Iterator[tuple[str, tuple[str, ...], str, Callable[..., int]]]:
    yield "not", (B,), B, lambda p: 1 - p
    yield "bvnot", (V,), V, lambda x: ~x
    yield "bvneg", (V,), V, lambda x: -x
    logic = {"and": int.__and__, "or": int.__or__, "xor": int.__xor__}
    for name, meaning in {**logic, "implies": lambda p, q: p <= q}.items():
        yield name, (B, B), B, meaning
    for name, meaning in {
        **logic, "add": int.__add__, "mul": int.__mul__, "shl": int.__lshift__,
        "lshr": int.__rshift__, "ashr": lambda x, y: signed(x) >> y,
        "udiv": lambda x, y: x // y if y else -1, "urem": lambda x, y: x % y if y else x,
        "sdiv": lambda x, y: quotient(signed(x), signed(y)) if y else 1 if x > 7 else -1,
        "srem": lambda x, y: x - y * quotient(signed(x), signed(y)) if y else x,
        "smod": lambda x, y: signed(x) % signed(y) if y else x,
    }.items():
        yield "bv" + name, (V, V), V, meaning
    for name in ("lt", "le", "gt", "ge"):
        order = getattr(int, f"__{name}__")
        yield "bvu" + name, (V, V), B, order
        yield "bvs" + name, (V, V), B, lambda x, y, order=order: order(signed(x), signed(y))
    for sort in (B, V):
        yield "eq", (sort, sort), B, int.__eq__
        yield "distinct", (sort, sort), B, int.__ne__
        yield "ite", (B, sort, sort), sort, lambda p, x, y: x if p else y


OPERATORS = list(operators())
DIGITS = [bytes(row >> 4 * slot & 15 for row in range(4096)) for slot in range(3)]
LOWEST_BIT = bytes(x & 1 for x in range(256))
ALL_ONES = bytes(255 * (x & 1) for x in range(256))


def variable(sort: str, slot: int) -> Table:
    return DIGITS[slot].translate(LOWEST_BIT) if sort == B else DIGITS[slot]


@functools.cache
def lookup(index: int) -> bytes:
    _, operands, _, meaning = OPERATORS[index]
    return bytes(meaning(*(x & 15, x >> 4)[:len(operands)]) & 15 for x in range(256))


def apply(index: int, tables: list[Table]) -> Table:
    numbers = [int.from_bytes(table, "little") for table in tables]
    if len(tables) == 3:
        mask = int.from_bytes(tables[0].translate(ALL_ONES), "little")
        return (numbers[1] & mask | numbers[2] & ~mask).to_bytes(4096, "little")
    return (numbers[0] | numbers[-1] << 4).to_bytes(4096, "little").translate(lookup(index))


@functools.cache
def trees(sort: str, size: int, arguments: tuple[str, ...]) -> list[Tree]:
    """Every tree of this size, after these arguments. It numbers any others by first use."""
    if size == 0:
        slots = [i for i, own in enumerate(arguments) if own == sort]
        found = [(sort, bytes([k]) * 4096, arguments) for k in (0, 1)]
        found += [(sort, variable(sort, slot), arguments) for slot in slots]
        if len(arguments) < 3:
            found.append((sort, variable(sort, len(arguments)), (*arguments, sort)))
        return found
    return [(sort, apply(index, tables), used)
            for index, (_, operands, result, _) in enumerate(OPERATORS) if result == sort
            for tables, used in operand_lists(operands, size - 1, arguments)]


def operand_lists(sorts: tuple[str, ...], size: int, arguments: tuple[str, ...]
                  ) -> Iterator[tuple[list[Table], tuple[str, ...]]]:
    if not sorts:
        yield [], arguments
        return
    for own in range(size + 1) if len(sorts) > 1 else [size]:
        for _, table, used in trees(sorts[0], own, arguments):
            for rest, in_all in operand_lists(sorts[1:], size - own, used):
                yield [table, *rest], in_all


def rotated(table: Table) -> Table:
    """With each slot moved down by one, and the first to the top."""
    return b"".join(table[digit::16] for digit in range(16))


def swapped(table: Table) -> Table:
    """With the last two slots exchanged."""
    return b"".join(table[16 * i + 256 * j:16 * i + 256 * j + 16]
                    for i in range(16) for j in range(16))


def behaviour(tree: Tree) -> tuple[object, ...]:
    sort, table, arguments = tree
    types = [*arguments, "", "", ""][:3]
    for slot in range(3):
        table = rotated(table)
        if table == table[:256] * 16:
            types[slot] = ""
    orders = []
    for _ in range(3):
        orders += [(types, table), ([types[0], types[2], types[1]], swapped(table))]
        table, types = rotated(table), [*types[1:], types[0]]
    least = min(orders)
    return sort, *least[0], least[1]


def evaluate(term: object, sort: str, slots: dict[str, int]) -> Table:
    """Of one side of a rule. Each `_` is another variable."""
    if isinstance(term, str):
        name = f"_{len(slots)}" if term == "_" else term
        return variable(sort, slots.setdefault(name, len(slots)))
    name, *operands = term
    if name == "smt.constant":
        return bytes([int(operands[1]) & 15]) * 4096
    named = operands.pop(0) if operands[0] in (B, V) else B
    index = next(i for i, (own, sorts, _, _) in enumerate(OPERATORS)
                 if "smt." + own == name and sorts[-1] == named)
    return apply(index, [evaluate(*pair, slots) for pair in zip(operands, OPERATORS[index][1])])


def wrong_rules(text: str) -> list[str]:
    wrong = []
    for _, name, (_, left), right in (form for form in parse(text) if form[0] == "rule"):
        slots: dict[str, int] = {}
        sort = next(result for own, sorts, result, _ in OPERATORS
                    if "smt." + own == left[0] and sorts[-1] == (V if left[1] == V else B))
        if evaluate(left, sort, slots) != evaluate(right, sort, slots):
            wrong.append(name)
    return wrong


class Census(ScratchCase):
    def test_counts_are_those_of_an_unpruned_enumeration(self) -> None:
        counts, behaviours, seen = [], [], set()
        for size in range(3):
            found = [tree for sort in (B, V) for tree in trees(sort, size, ())]
            counts.append(len(found))
            seen |= {behaviour(tree) for tree in set(found)}
            behaviours.append(len(seen))
        self.assertEqual(list(itertools.accumulate(counts)), [6, 372, 51103])
        self.assertEqual(behaviours, [6, 77, 3317])
        report = synthesize("rewrites", SMT, "--size", 2, "--width", 4, "--args", 3,
                            "--constants", "0,1")
        self.assertEqual(report["behaviours"], behaviours)
        self.assertEqual(report["types"], {sort: sum(key[0] == sort for key in seen)
                                           for sort in (B, V)})
        self.assertGreater(report["sizes"][2]["skipped"], 0)

    def test_every_rule_holds(self) -> None:
        text = run(SKERRY, "synth", "rewrites", SMT, "--size", 2).stdout
        self.assertGreater(text.count("(rule "), 1000)
        self.assertEqual(wrong_rules(text), [])
        self.assertNotEqual(wrong_rules(re.sub(r"smt\.bvor", "smt.bvxor", text)), [])
        self.assertEqual(text, run(SKERRY, "synth", "rewrites", SMT, "--size", 2, "-j", 1).stdout)

    def test_the_gate_agrees(self) -> None:
        rules = self.scratch / "found.rules"
        report = synthesize("rewrites", SMT, "--size", 1, "-o", rules)
        states = json.loads(run(SKERRY, "verify", rules, "--json").stdout)["rules"]
        self.assertEqual([rule["state"] for rule in states], ["proved"] * report["rules"])

    def test_it_resumes_from_any_part_of_a_journal(self) -> None:
        journal, rules = self.scratch / "journal", self.scratch / "found.rules"
        command = ["rewrites", SMT, "--size", 2, "--resume", journal, "-o", rules]
        first = synthesize(*command)
        whole, text = journal.read_bytes(), rules.read_text()
        total = sum(size["candidates"] for size in first["sizes"])
        damaged = whole[:-40] + b"\1" * 4 + whole[-36:]
        for contents, is_whole in ((whole, True), (whole[:-9], False), (damaged, False)):
            journal.write_bytes(contents)
            report = synthesize(*command)
            self.assertEqual(report["behaviours"], first["behaviours"])
            self.assertGreater(report["resumed"], 0)
            self.assertEqual(report["resumed"] == total, is_whole)
            self.assertEqual((journal.read_bytes(), rules.read_text()), (whole, text))
        refused = run(SKERRY, "synth", *command, "--args", 2, status=2)
        self.assertIn("is not the journal of this search", refused.stderr)
        self.assertEqual(journal.read_bytes(), whole)


if __name__ == "__main__":
    unittest.main()
