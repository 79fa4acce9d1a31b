"""Runs one egglog program, given on standard input, and prints its figures as JSON.

The time and the memory are those of the program alone, and not of Python or of counting.
"""

import json
import re
import sys
import time
from pathlib import Path

from egglog import bindings


def resident_bytes(field: str) -> int:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def main() -> None:
    job = json.load(sys.stdin)
    graph = bindings.EGraph()

    def run(program: str) -> str:
        return "".join(map(str, graph.run_program(*graph.parse_program(program))))

    run(job["declarations"])
    before = resident_bytes("VmRSS")
    start = time.process_time()
    run(job["run"])
    seconds = time.process_time() - start
    peak = resident_bytes("VmHWM")
    nodes = sum(int(run(f"(print-size {name})")) for name in job["arities"])
    run("(relation Seen (Term)) (ruleset count)")
    for name, arity in job["arities"].items():
        operands = "".join(f" v{i}" for i in range(arity))
        run(f"(rule ((= t ({name}{operands}))) ((Seen t)) :ruleset count)")
    classes = int(run("(run count 1) (print-size Seen)").split()[-1])
    print(json.dumps({"seconds": seconds, "bytes": peak - before, "nodes": nodes,
                      "classes": classes}))


main()
