"""Serialized e-graphs, read and costed with none of Skerry's code."""

import csv
import json
import math
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from harness import SKERRY, public_data, run


@dataclass
class Known:
    """A public e-graph, and the best costs that are known for it."""
    path: Path
    tree_cost: float
    dag_cost: float
    is_proved: bool
    lower_bound: float

    def ratio(self, dag_cost: float) -> float:
        """Above 1 if `dag_cost` is worse than the best known."""
        return dag_cost / self.dag_cost if self.dag_cost > 0 else self.dag_cost / dag_cost


def public_graphs() -> list[Known]:
    folder = public_data("egraphs")
    with (folder / "expected.tsv").open() as table:
        return [Known(folder / row["file"], float(row["tree_cost"]), float(row["dag_cost_best"]),
                      row["dag_proved_optimal"] == "yes", float(row["dag_lower_bound"]))
                for row in csv.DictReader(table, delimiter="\t")]


def is_close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=1e-12)


def costs(graph: dict, choices: dict[str, str]) -> tuple[float, float]:
    """The tree and DAG costs. Raises `graphlib.CycleError`, or `KeyError` for a missing class."""
    nodes = graph["nodes"]
    operands: dict[str, list[str]] = {}
    needed = list(graph["root_eclasses"])
    while needed:
        if (name := needed.pop()) not in operands:
            assert nodes[choices[name]]["eclass"] == name
            operands[name] = [nodes[child]["eclass"] for child in nodes[choices[name]]["children"]]
            needed += operands[name]
    trees: dict[str, float] = {}
    for name in TopologicalSorter(operands).static_order():
        trees[name] = nodes[choices[name]]["cost"] + sum(trees[other] for other in operands[name])
    return (sum(trees[root] for root in graph["root_eclasses"]),
            sum(nodes[choices[name]]["cost"] for name in operands))


def extract(path: Path, method: str, *options: object) -> dict:
    """Runs `skerry extract`, and checks that its choices have no cycle and the stated costs."""
    report = json.loads(run(SKERRY, "extract", path, "--method", method, "--json", *options).stdout)
    tree_cost, dag_cost = costs(json.loads(path.read_bytes()), report["choices"])
    assert is_close(tree_cost, report["tree_cost"]), (path, tree_cost, report["tree_cost"])
    assert is_close(dag_cost, report["dag_cost"]), (path, dag_cost, report["dag_cost"])
    return report
