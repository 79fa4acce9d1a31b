"""Our result costs no more than the one that Cranelift's mid-end tests expect.

A function counts if it is scalar and its file states the whole result. Both results are costed by
the `cost` clauses of rules/clif, once for each instruction.
"""

import re
import unittest
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import BUILD, SKERRY_CC, ScratchCase, public_data, run

DATA = public_data("clif/egraph")
GENERATED = "icmp-parameterized.clif"  # Half of all the functions are in this one file.
FUNCTION = re.compile(r"^function [^\n]*\{.*?^\}", re.DOTALL | re.MULTILINE)
EXPECTED = re.compile(r"^; ?function .*?^; ?\}", re.DOTALL | re.MULTILINE)


@cache
def costs() -> dict[str, int]:
    """Each operator's cost, from the generated tables."""
    text = next(BUILD.glob("runtime/ir/**/generated/clif.hpp")).read_text()
    signatures = re.findall(r"^ *\{Type::\w+, .*, (\d+), \".*\"\},$", text, re.MULTILINE)
    operators = re.findall(r"^ *\{\"(\w+)\", .*\{ir0_signatures.data\(\) \+ (\d+), ", text,
                           re.MULTILINE)
    return {name: int(signatures[int(first)]) for name, first in operators}


def cost(function: str) -> int:
    """Of a function as `skerry-cc` prints it."""
    body = function[re.search(r"^block\d+", function, re.MULTILINE).start():]
    opcodes = re.findall(r"^ +(?:v\d+(?:, v\d+)* = )?(\w+)", body, re.MULTILINE)
    return sum(costs()[opcode] for opcode in opcodes)


@dataclass
class Score:
    file: str
    name: str
    given: int
    ours: int
    expected: int


class ExpectedCosts(ScratchCase):
    def costs_after(self, level: str, functions: list[str]) -> dict[int, int]:
        """By position. Names may repeat, and a function that is not scalar is left out."""
        text = "\n".join(re.sub(r"^function [^(]*", f"function %f{i}", function)
                         for i, function in enumerate(functions))
        done = run(SKERRY_CC, "opt", level, self.write("input.clif", text))
        for reason in re.findall(r"is left out: (.*)", done.stderr):
            self.assertRegex(reason, r"x\d|f16|f128|vector|atomic")
        return {int(re.match(r"function %f(\d+)", function)[1]): cost(function)
                for function in FUNCTION.findall(done.stdout)}

    def scores(self, path: Path) -> list[Score]:
        parts = re.split(r"^(?=function )", path.read_text(), flags=re.MULTILINE)[1:]
        stated = [part for part in parts if EXPECTED.search(part)]
        inputs = [FUNCTION.search(part)[0] for part in stated]
        results = [re.sub(r"(?m)^; ?", "", EXPECTED.search(part)[0]) for part in stated]
        given, ours = (self.costs_after(level, inputs) for level in ("-O0", "-O2"))
        expected = self.costs_after("-O0", results)
        return [Score(path.name, re.match(r"function ([^(]*)", inputs[i])[1], given[i], ours[i],
                      expected[i]) for i in given]

    def test_share_that_costs_no_more(self) -> None:
        scores = [score for path in sorted(DATA.glob("*.clif"))
                  if "test optimize precise-output" in path.read_text()
                  for score in self.scores(path)]
        for score in scores:
            if score.ours > score.expected:
                print(f"{score.file}: {score.name} costs {score.ours}, and not {score.expected}")
        others = [score for score in scores if score.file != GENERATED]
        self.assertGreater(len(others), 200)
        for title, group, target in ("in all", scores, 0.95), (f"outside {GENERATED}", others, 0.9):
            met = sum(score.ours <= score.expected for score in group)
            less = sum(score.ours < score.expected for score in group)
            untouched = sum(score.given <= score.expected for score in group)
            print(f"{title}: {met} of {len(group)} ({met / len(group):.1%}) cost no more, and "
                  f"{less} cost less; without the mid-end, {untouched} cost no more")
            self.assertGreaterEqual(met, target * len(group))
            # The measure can fail.
            self.assertLess(untouched, target * len(group))


unittest.main()
