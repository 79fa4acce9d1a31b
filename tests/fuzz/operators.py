"""The evaluator, the generated C++ and Z3 agree on every operator of the specification language.

Each is held to tests/proofs/reference.py, on edge and random inputs, at every width from 1 to 128
and at some up to 512. The C++ runs under UBSan.
"""

import argparse
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

PROOFS = Path(__file__).resolve().parents[1] / "proofs"
sys.path.insert(0, str(PROOFS))

import reference
from draws import Draw, draw_floats, draw_integers
from harness import BUILD, CXX, SKERRY, run
from reference import Format, Table

PROBE = BUILD / "tests/operator_probe"
WIDE = [129, 191, 192, 255, 256, 257, 511, 512]
FORMATS = [Format(32), Format(64)]


@dataclass
class Group:
    """Expressions over operands of one width, which become the results of one `op`.

    Values go in and out in words of 128 bits, which is what generated code takes.
    """

    width: int
    draw: Draw
    tables: list[tuple[int, Table]]  # With the width of their results.
    weight: int = 1  # How many times the usual number of cases it gets.
    has_cpp: bool = True

    def results(self) -> Iterator[tuple[str, int, int, Callable[[int, int, int], int]]]:
        """For each word of each result: its expression, lowest bit, width and reference."""
        for width, table in self.tables:
            for text, value in table.items():
                for low in range(0, width, 128):
                    yield text, low, min(width - low, 128), value

    def form(self, name: str) -> str:
        count = range((self.width + 127) // 128)
        operands = " ".join(f"({x}{i} $W)" for x in "abc" for i in count)
        joined = {x: " ".join(f"{x}{i}" for i in reversed(count)) for x in "abc"}
        whole = "(concat {})" if len(count) > 1 else "{}"
        names = " ".join(f"({x} (truncate {self.width} {whole.format(joined[x])}))" for x in "abc")
        means = [f"(let ({names}) (zero_ext 128 (extract {low + width - 1} {low} {text})))"
                 for text, low, width, _ in self.results()]
        return f"(op {name} ({operands}) ({'$W ' * len(means)})\n  (means {' '.join(means)}))\n"

    def case(self, operands: tuple[int, int, int]) -> list[int]:
        return ([x >> low & (2 ** 128 - 1) for x in operands for low in range(0, self.width, 128)]
                + [int(value(*operands)) >> low & (2 ** width - 1)
                   for _, low, width, value in self.results()])


def integer_group(n: int) -> Group:
    tables = [(n, reference.arithmetic(n)), (1, reference.tests(n)), *reference.resizings(n)]
    if n <= 255:
        tables += zip((2 * n + 2, 1), reference.integers(n))
    if 2 <= n <= 128:
        tables += [(form.width, form.from_integers(n)) for form in FORMATS]
    return Group(n, draw_integers(n), tables)


def float_group(form: Format) -> Group:
    converted = [(other.width, {f"(to_fp_from_fp {other.width} a)":
                                lambda a, b, c, other=other: other.bits(form.value(a))})
                 for other in FORMATS]
    return Group(form.width, draw_floats(form),
                 [(form.width, form.operations()), (1, form.tests()), *converted], weight=40)


def all_groups(widths: list[int]) -> list[Group]:
    groups = [integer_group(n) for n in widths] + [float_group(form) for form in FORMATS]
    groups += [Group(form.width, draw_floats(form, n), [(n, form.to_integers(n))])
               for form in FORMATS for n in widths if 2 <= n <= 128]
    groups.append(Group(8, draw_integers(8), [(8, reference.forms())], weight=4))
    # The compiler cannot compute with these, so they have no C++.
    unbounded = reference.integers(6, "(to_int (bv2int {}))")
    return groups + [Group(6, draw_integers(6), [table], has_cpp=False)
                     for table in [(64, reference.reals(6)), *zip((14, 1), unbounded)]]


def one_by_one(groups: list[Group]) -> list[Group]:
    """A group for each expression, so that each circuit is built alone."""
    return [Group(group.width, group.draw, [(width, {text: value})], has_cpp=False)
            for group in groups for width, table in group.tables for text, value in table.items()]


class Trial:
    def __init__(self, folder: Path, groups: list[Group], batch: int) -> None:
        self.groups, self.batch = groups, batch
        self.rules, self.driver = folder / f"batch{batch}.rules", folder / "driver"
        self.write([group for group in groups if group.has_cpp])
        if any(group.has_cpp for group in groups):
            run(SKERRY, "gen", self.rules, "--evaluator", "--no-cache",
                "-o", folder / "operators.hpp")
            run(CXX, "-std=c++20", "-fsanitize=undefined,float-cast-overflow",
                "-fno-sanitize-recover=all", "-ffp-contract=off", "-I", folder, "-x", "c++",
                PROOFS / "operator_driver.cpp.in", "-o", self.driver)
        self.write(groups)

    def write(self, groups: list[Group]) -> None:
        self.rules.write_text("(ir Type Value Opcode)\n(irtype $W Type (bv 128))\n"
                              + "".join(group.form(f"op{i}") for i, group in enumerate(groups)))

    def disagreements(self, cases: list[tuple[int, list[int]]]) -> list[tuple[str, int, int]]:
        """Who differs, on which case, in which result. Groups that have C++ must come first."""
        lines = [f"op{i} {' '.join(f'{word:x}' for word in words)}\n" for i, words in cases]
        said = run(PROBE, self.rules, self.batch, input="".join(lines), timeout=7200).stdout
        if compiled := [line for line, (i, _) in zip(lines, cases) if self.groups[i].has_cpp]:
            said += run(self.driver, input="".join(compiled)).stdout
        return [(who, int(case), int(result))
                for who, case, result in map(str.split, said.splitlines())]

    def check_planted_fault(self, chance: random.Random) -> None:
        group = self.groups[0]
        cases = [(0, group.case(group.draw(chance))) for _ in range(2)]
        cases[1][1][-1] ^= 1
        last = len(list(group.results())) - 1
        judges = ["evaluator", "z3", "c++"] if group.has_cpp else ["evaluator", "z3"]
        assert self.disagreements(cases) == [(who, 1, last) for who in judges]

    def count_faults(self, count: int, chance: random.Random) -> int:
        drawn = [(i, group.draw(chance)) for i, group in enumerate(self.groups)
                 for _ in range(count * group.weight)]
        found = self.disagreements([(i, self.groups[i].case(operands)) for i, operands in drawn])
        for who, case, result in found[:50]:
            group, operands = self.groups[drawn[case][0]], drawn[case][1]
            text, _, _, value = list(group.results())[result]
            print(f"{who}: {text} at {group.width} bits, for {' '.join(map(hex, operands))}, "
                  f"should be {value(*operands):#x}")
        self.check_planted_fault(chance)
        values = sum(len(list(group.results())) * group.weight for group in self.groups) * count
        print(f"{len(drawn)} cases, {values} values, {len(found)} disagreements", flush=True)
        return len(found)


def left_out(groups: list[Group]) -> set[str]:
    used = {name for group in groups for text, *_ in group.results()
            for name in re.findall(r"\(([^\s()]+)", text)}
    return set(run(PROBE).stdout.split()) - used


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200, help="cases at each width")
    parser.add_argument("--widths", type=int, nargs="+", default=[*range(1, 129), *WIDE])
    parser.add_argument("--circuits", type=int, nargs="*", default=[1, 5, 8, 32, 64],
                        help="the widths at which Z3 must also build each operator's circuit")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    groups = all_groups(options.widths)
    assert left_out(groups[:1]), "the check for operators that are left out cannot fail"
    if missing := left_out(groups):
        print(f"tests/proofs/reference.py leaves out {' '.join(sorted(missing))}")
        return 1
    with tempfile.TemporaryDirectory(prefix="skerry-operators-") as folder:
        print(f"{len(run(PROBE).stdout.split())} operators at {len(options.widths)} widths: ",
              end="")
        faults = Trial(Path(folder), groups, 1).count_faults(options.count, chance)
        circuits = [group for group in all_groups(options.circuits)
                    if group.width in options.circuits and group.has_cpp]
        print("as circuits: ", end="")
        faults += Trial(Path(folder), one_by_one(circuits), 8).count_faults(options.count, chance)
    return 1 if faults else 0


sys.exit(main())
