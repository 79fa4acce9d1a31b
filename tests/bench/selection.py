"""Instruction selection beside LLVM's: its speed against SelectionDAG, and its size against llc.

The input is the corpus after clang -O2. SKERRY_CLANG and SKERRY_LLC name the two programs.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

import isas
from corpus import CLANG, WORKLOADS
from figures import Section, span
from harness import BUILD, SKERRY_CC, SKIPPED, run

LLC = os.environ.get("SKERRY_LLC", "llc-19")
BENCH = BUILD / "tests" / "selection_bench"
# The import spells out addresses and i1, so it needs one round of rewriting. Nothing here copies
# or inlines code.
PASSES = "aegraph,fold,straighten,tidy"


def optimised(isa: str, workload: Path, folder: Path) -> Path:
    """The workload as LLVM IR. Beside it is llc's object."""
    module = folder / f"{workload.stem}.{isa}.ll"
    if module.exists():
        return module
    triple, cpu, features, abi = run(BENCH, isa).stdout.splitlines()
    text = run(CLANG, f"--target={triple}", "-w", "-O2", "-fno-vectorize", "-fno-slp-vectorize",
               "-ffp-contract=off", "-fPIC", "-S", "-emit-llvm", workload, "-o", "-").stdout
    # Both back ends compile for the processor of our target.
    text = re.sub(r' "(target-cpu|target-features|tune-cpu)"="[^"]*"', "", text)
    run(LLC, "-O2", "-relocation-model=pic", "-filetype=obj", f"-mcpu={cpu}", f"-mattr={features}",
        *([f"-target-abi={abi}"] if abi else []), "-o", module.with_suffix(".llc.o"), input=text)
    module.write_text(text)
    return module


def function_sizes(path: Path) -> dict[str, int]:
    rows = (line.split() for line in run("nm", "--print-size", path).stdout.splitlines())
    return {row[3]: int(row[1], 16) for row in rows if len(row) == 4 and row[2] in "tTW"}


def sizes(isa: str, module: Path) -> dict[str, tuple[int, int]]:
    """Ours and llc's, of each function that goes through the rules."""
    ours = module.with_suffix(".ours.o")
    notes = run(SKERRY_CC, "compile", module, "--target", isa, f"--passes={PASSES}", "--stats",
                "-o", ours).stderr
    left = set(re.findall(r"%(\S+) is left to LLVM", notes))
    theirs = function_sizes(module.with_suffix(".llc.o"))
    return {f"{module.name.split('.')[0]}:{name}": (size, theirs[name])
            for name, size in function_sizes(ours).items() if name not in left}


def size_ratio(isa: str, modules: list[Path], worst: int) -> float:
    each = {name: pair for module in modules for name, pair in sizes(isa, module).items()}
    for name in sorted(each, key=lambda name: each[name][1] - each[name][0])[:worst]:
        print(f"{isa}: {name} takes {each[name][0]} bytes, against {each[name][1]}")
    ours, theirs = map(sum, zip(*each.values()))
    return ours / theirs


def milliseconds(isa: str, modules: list[Path]) -> tuple[int, float, float, float]:
    """The functions; and the times of what comes before selection, of ours, and of LLVM's."""
    functions, _, *seconds = run(BENCH, isa, PASSES, *modules).stdout.split()
    preparation, lowering, handover, peer = (1000 * float(figure) for figure in seconds)
    return int(functions), preparation, lowering + handover, peer


def report(times: dict[str, tuple[int, float, float, float]], ratios: dict[str, float]) -> None:
    section = Section("selection")
    speeds = {isa: peer / ours for isa, (_, _, ours, peer) in times.items()}
    section.table(["target", "functions", "before selection", "our selection", "SelectionDAG",
                   "speed", "size / `llc -O2`"],
                  [[f"`{isa}`", count, *(f"{time:,.0f} ms" for time in rest),
                    f"{speeds[isa]:.1f}×", f"{ratios[isa]:.2f}"]
                   for isa, (count, *rest) in times.items()])
    section.plot("Instruction selection, in milliseconds",
                 {label: {isa: row[column] for isa, row in times.items()}
                  for label, column in (("Skerry", 2), ("SelectionDAG", 3))})
    section.publish(f"{span(speeds.values(), '.0f')} times as fast, for code "
                    f"{span(ratios.values(), '.2f')} times the size")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isa", action="append", help="measure only this instruction set")
    parser.add_argument("--workload", action="append", help="use only this part of the corpus")
    parser.add_argument("--worst", type=int, default=0, metavar="N",
                        help="list the N functions that most exceed llc's")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep the objects here, and use again the peer's that are here")
    options = parser.parse_args()
    if not shutil.which(CLANG) or not shutil.which(LLC):
        print(f"skipped: this needs {CLANG} and {LLC}, or SKERRY_CLANG and SKERRY_LLC")
        return SKIPPED
    times, ratios = {}, {}
    with tempfile.TemporaryDirectory(prefix="skerry-bench-") as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for isa in options.isa or isas.built():
            modules = [optimised(isa, workload, folder) for workload in WORKLOADS
                       if not options.workload or workload.stem in options.workload]
            ratios[isa] = size_ratio(isa, modules, options.worst)
            times[isa] = milliseconds(isa, modules)
    report(times, ratios)
    return 0


sys.exit(main())
