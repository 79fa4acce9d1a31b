"""The saturation workloads whose sizes are known, and how to run `skerry saturate` on them."""

import json
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import harness

EXAMPLES = harness.SOURCE / "examples" / "saturation"
COUNTS = harness.SOURCE / "tests" / "saturate" / "counts.rules"


@dataclass(frozen=True)
class Workload:
    name: str
    file: Path
    rules: str
    term: str
    iterations: int | None  # None to saturate.
    nodes: int
    classes: int

    def arguments(self) -> list[object]:
        limit = [] if self.iterations is None else ["--iterations", self.iterations]
        return [self.file, "--rules", self.rules, "--term", self.term, *limit]


def sums(count: int) -> Workload:
    """Every way to add `count` leaves: a class for each subset, and a node for each split."""
    term = reduce(lambda left, i: f"(add {left} x{i})", range(2, count + 1), "x1")
    return Workload(f"AC({count})", COUNTS, "sums", term, None,
                    3**count - 2**(count + 1) + 1 + count, 2**count - 1)


def ring(iterations: int, nodes: int, classes: int) -> Workload:
    term = "(mul (mul (mul (add a b) (add c d)) (add e f)) (add g h))"
    return Workload(f"Ring({iterations})", COUNTS, "simplify", term, iterations, nodes, classes)


CUBE = reduce(lambda f, n: f"(map_n (times {n} (size 32)) {f})", ("n3", "n2", "n1"), "f")
WORKLOADS = [sums(9), sums(10), sums(11),
             ring(7, 16_610, 5_405), ring(8, 104_542, 35_841), ring(9, 880_142, 278_557),
             Workload("Tile(7)", EXAMPLES / "arrays.rules", "tiling", CUBE, 7, 216_386, 61_389)]


def saturate(*arguments: object, status: int = 0) -> dict[str, Any]:
    return json.loads(
        harness.run(harness.SKERRY, "saturate", *arguments, "--json", status=status).stdout)


def prove(*arguments: object, status: int = 0) -> dict[str, Any]:
    return json.loads(
        harness.run(harness.SKERRY, "prove", *arguments, "--json", status=status).stdout)
