"""Saturates the workloads of known size with `skerry saturate` and with egglog.

SKERRY_EGGLOG_PYTHON names a Python that has the package `egglog`. Each side runs on one thread, and
the best of three runs counts. Neither pays for starting up or for reading its rules: Skerry's
figures are those of its process, which also extracts a term, less those of a run of no iterations.
Arguments choose workloads by name.
"""

import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import harness
from figures import Section, span
from workloads import WORKLOADS, Workload

RUNS = 3
TARGET = 2

SUMS = ["(add a b) (add b a)", "(add (add a b) c) (add a (add b c))"]
PEER_RULES = {
    "sums": SUMS,
    "simplify": [*SUMS, *(rule.replace("add", "mul") for rule in SUMS),
                 "(mul a (add b c)) (add (mul a b) (mul a c))"],
    "tiling": [
        "(compose (compose f g) h) (compose f (compose g h))",
        "(compose f (compose g h)) (compose (compose f g) h)",
        "(map_n n (compose f g)) (compose (map_n n f) (map_n n g))",
        "(map_n a (map_n b f)) (compose (transpose) (compose (map_n b (map_n a f)) (transpose)))",
        "(map_n (times a b) f) (compose (join) (compose (map_n a (map_n b f)) (split b)))"],
}
ARITIES = {"Leaf": 1, "add": 2, "mul": 2, "compose": 2, "map_n": 2, "times": 2, "split": 1,
           "transpose": 0, "join": 0}


class Figures(NamedTuple):
    seconds: float
    bytes: int
    nodes: int
    classes: int


def run_skerry(workload: Workload) -> Figures:
    start = harness.children_seconds()
    # A child's peak memory starts from its parent's, so a small program has to start it.
    done = harness.run("/usr/bin/time", "-f", "%M", harness.SKERRY, "saturate",
                       *workload.arguments(), "--json", "-j", 1)
    result = json.loads(done.stdout)
    return Figures(harness.children_seconds() - start, int(done.stderr.split()[-1]) * 1024,
                   result["nodes"], result["classes"])


def time_skerry(workload: Workload) -> Figures:
    idle = min(run_skerry(replace(workload, iterations=0)) for _ in range(RUNS))
    whole = min(run_skerry(workload) for _ in range(RUNS))
    return whole._replace(seconds=whole.seconds - idle.seconds, bytes=whole.bytes - idle.bytes)


def time_peer(python: str, workload: Workload) -> Figures:
    operators = " ".join(f"({name}{' Term' * arity})" for name, arity in ARITIES.items()
                         if name != "Leaf")
    rules = " ".join(f"(rewrite {rule})" for rule in PEER_RULES[workload.rules])
    term = re.sub(r"(?<= )(\w+)", r'(Leaf "\1")', workload.term.replace("(size 32)", "size"))
    schedule = "(saturate (run))" if workload.iterations is None else (
        f"(repeat {workload.iterations} (run))")
    job = {"declarations": f"(datatype Term (Leaf String) {operators}) {rules}",
           "run": f"{term} (run-schedule {schedule})", "arities": ARITIES}
    done = harness.run(python, Path(__file__).with_name("saturation") / "peer.py",
                       input=json.dumps(job), env={**os.environ, "RAYON_NUM_THREADS": "1"})
    return Figures(**json.loads(done.stdout))


def main() -> None:
    python = os.environ.get("SKERRY_EGGLOG_PYTHON")
    if not python:
        print("skipped: set SKERRY_EGGLOG_PYTHON to a Python that has the package egglog")
        sys.exit(harness.SKIPPED)
    missed, rows, ratios = [], [], {}
    for workload in WORKLOADS:
        if sys.argv[1:] and workload.name not in sys.argv[1:]:
            continue
        ours = time_skerry(workload)
        theirs = min(time_peer(python, workload) for _ in range(RUNS))
        for figures in (ours, theirs):
            assert figures[2:] == (workload.nodes, workload.classes), (workload.name, figures)
        ratio = ratios[workload.name] = theirs.seconds / ours.seconds
        rows.append([workload.name, f"{ours.nodes:,}", f"{ours.classes:,}", f"{ours.seconds:.3f} s",
                     f"{theirs.seconds:.3f} s", f"{ratio:.1f}×", f"{ours.bytes / 1e6:.0f} MB",
                     f"{theirs.bytes / 1e6:.0f} MB"])
        if ratio < TARGET or ours.bytes >= theirs.bytes:
            missed.append(workload.name)
    section = Section("saturation")
    section.table(["workload", "nodes", "classes", "Skerry", "egglog", "faster", "Skerry",
                   "egglog"], rows)
    section.plot("Speed of saturation, over egglog's", {"": ratios}, (1, "egglog"))
    section.publish(f"{span(ratios.values(), '.1f')} times as fast")
    print(f"target, {TARGET}x faster in less memory:",
          f"missed on {', '.join(missed)}" if missed else "met on all")


main()
