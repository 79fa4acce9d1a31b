"""Skerry and ISLE's compiler must accept the same files: isle.py [SEED [COUNT]].

The files are mutants of ISLE's examples, and small sets of random rules, which often overlap or
shadow each other. SKERRY_ISLEC names the `islec` program.
"""

import collections
import os
import random
import re
import sys
import tempfile
from pathlib import Path

import harness

sys.path.append(str(harness.SOURCE / "tests" / "isle"))
from random_rules import Generator

Tree = list | str

WORDS = ("_", "@", "and", "let", "if", "if-let", "pure", "multi", "partial", "rec", "extern",
         "true", "infallible", "nodebug", "0", "-1", "1", "bool", "u8", "i64", "x", "$A", "a-b",
         "0x", "1_0")
# What docs/isle.md states: text that only we accept, and errors that only we give.
DIFFERENCES = (r"\(bv [^\d)]", "needs a multi term")


def parse(source: str) -> list[Tree]:
    stack: list[list[Tree]] = [[]]
    code = re.sub(r"\(;.*?;\)|;[^\n]*", "", source, flags=re.S)
    for token in re.findall(r"[()@]|[^\s()@]+", code):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0]


def spell(tree: Tree) -> str:
    return tree if isinstance(tree, str) else f"({' '.join(map(spell, tree))})"


def places(tree: list[Tree]) -> list[tuple[list[Tree], int]]:
    return [place for i, part in enumerate(tree)
            for place in [(tree, i), *(places(part) if isinstance(part, list) else [])]]


def mutant(source: str, chance: random.Random) -> str:
    """The source, with one or two of its words or lists dropped, replaced or added."""
    forms = parse(source)
    for _ in range(chance.choice((1, 1, 2))):
        (parent, i), (donor, j) = chance.choices(places(forms), k=2)
        new = parse(chance.choice((spell(donor[j]), spell(chance.choice(parent)),
                                   chance.choice(WORDS))))
        parent[i:i + 1] = chance.choice(([], new, new, new + [parent[i]]))
    return "\n".join(map(spell, forms))


def random_rules(chance: random.Random) -> str:
    prelude = (harness.SOURCE / "tests" / "isle" / "random.rules").read_text().split("(ir ")[0]
    while True:
        term = Generator(chance).term("pick", 4, 0)
        rules = [text for rule in term.rules
                 if not re.search(r"\((or|where) ", text := rule.text(term.name))]
        if rules and "Value" not in term.sorts:
            kind = "multi" if term.is_multi else "partial"
            return "\n".join([f"{prelude}(type Out (enum (Data u16 u8 u8 Hue Shape)))",
                              f"(decl {kind} pick ({' '.join(term.sorts)}) Out)", *rules])


def compare(islec: str, path: Path) -> str:
    theirs = harness.run(islec, path, "-o", os.devnull, status=None)
    ours = harness.run(harness.SKERRY, "check", path, status=None)
    if ours.returncode in (0, 1):
        if theirs.returncode not in (0, 1):
            return "islec crashes"
        if ours.returncode == theirs.returncode:
            return "both reject" if ours.returncode else "both accept"
        evidence = ours.stderr if ours.returncode else path.read_text()
        if re.search(DIFFERENCES[ours.returncode], evidence):
            return "stated differences"
    print(f"{path.read_text()}\nislec: {theirs.stderr[:300]}\nskerry: "
          f"{re.findall('error: .*', ours.stderr)[:1]}\n")
    return "disagreements"


def main(seed: int = 1, count: int = 3000) -> int:
    islec = os.environ.get("SKERRY_ISLEC")
    if not islec:
        print("skipped: set SKERRY_ISLEC to the islec program")
        return harness.SKIPPED
    examples = sorted(harness.public_data("isle").glob("accept/*.isle"))
    sources = [path.read_text() for path in examples]
    chance = random.Random(seed)
    counts: collections.Counter[str] = collections.Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "case.isle"
        for i in range(count):
            path.write_text(mutant(chance.choice(sources), chance) if i % 3
                            else random_rules(chance))
            counts[compare(islec, path)] += 1
    print(dict(counts))
    return int(counts["disagreements"] > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
