"""Skerry beside ISLE's compiler: isle.py [units] [headers] [growth] [matcher].

SKERRY_ISLEC names the `islec` program. SKERRY_ISLE_UNITS names a folder with a NAME.txt for each of
Cranelift's compilation units, which lists its files, one a line. `matcher` also needs `rustc`.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import harness
from figures import Section, span

sys.path.append(str(harness.SOURCE / "tests" / "isle"))
import headers
from isle_matcher.workload import Workload

HOSTS = Path(__file__).resolve().parent / "isle_matcher"
ISLEC = os.environ.get("SKERRY_ISLEC")
UNITS = os.environ.get("SKERRY_ISLE_UNITS")
GENERATE = [harness.SKERRY, "gen", "--no-verify"]

Command = Sequence[object]


class Skipped(Exception):
    pass


@dataclass
class Cost:
    seconds: float
    megabytes: float
    output: str

    def cells(self) -> list[str]:
        return [f"{self.seconds * 1000:,.0f} ms", f"{self.megabytes:.0f} MB"]


def measure_once(command: Command, stdin: str) -> Cost:
    # A child of this process would start with its peak memory. One of GNU time does not.
    before = harness.children_seconds()
    done = harness.run("/usr/bin/time", "-f", "%M", *command, input=stdin)
    seconds = harness.children_seconds() - before
    return Cost(seconds, int(done.stderr.split()[-1]) / 1024, done.stdout)


def measure(commands: Sequence[Command], runs: int, stdin: str = "") -> list[Cost]:
    """Runs the commands in turn, several times. Returns the fastest run of each."""
    rounds = [[measure_once(command, stdin) for command in commands] for _ in range(runs)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds)]


def peer() -> str:
    if not ISLEC:
        raise Skipped("set SKERRY_ISLEC to the islec program")
    return ISLEC


def unit_files() -> dict[str, list[str]]:
    found = {path.stem: path.read_text().splitlines()
             for path in sorted(Path(UNITS).glob("*.txt"))} if UNITS else {}
    if not found:
        raise Skipped("set SKERRY_ISLE_UNITS to a folder of lists of files")
    return found


def units(_: Path) -> None:
    """Processor time and peak memory on each of Cranelift's units."""
    rows, ratios = [], {}
    for name, files in unit_files().items():
        ours, theirs = measure([[*GENERATE, *files, "-o", os.devnull],
                                [peer(), *files, "-o", os.devnull]], 15)
        lines = sum(Path(file).read_bytes().count(b"\n") for file in files)
        ratios[name] = ours.seconds / theirs.seconds
        rows.append([name, f"{lines:,}", *ours.cells(), *theirs.cells(), f"{ratios[name]:.2f}",
                     f"{ours.megabytes / theirs.megabytes:.2f}"])
    section = Section("isle-units")
    section.table(["unit", "lines", "Skerry", "memory", "`islec`", "memory", "time / `islec`",
                   "memory / `islec`"], rows)
    section.plot("Time to compile Cranelift's rules, over islec's", {"": ratios}, (1, "islec"))
    section.publish(f"{span(ratios.values(), '.1f')} of its time")


def compiled_headers(folder: Path) -> None:
    """Each unit's header compiles against its skeleton, with every term and with no warning."""
    for name, files in unit_files().items():
        source, terms = headers.instantiate(files, folder, f"unit_{name}")
        headers.compile_cleanly(source, folder)
        print(f"{name:8} {terms:5} terms compile with {' and '.join(headers.COMPILERS)}")


def one_term(count: int, has_priorities: bool) -> str:
    text = ("(type Pair (enum None (Some u32 u32))) (decl half (u32) u32)"
            "(extern extractor half half) (decl partial f (u32 Pair) u32)\n")
    return text + "".join(
        f"(rule {i * has_priorities} (f {i % 97} (Pair.Some (half {i // 97}) x)) x)\n"
        for i in range(count))


def growth(folder: Path) -> None:
    """Many rules on one term. Growth is linear if the cost of one rule stays the same."""
    path = folder / "many.isle"
    peer()
    rows = []
    for has_priorities in (False, True):
        for count in (1000, 5000, 10_000, 20_000, 50_000):
            path.write_text(one_term(count, has_priorities))
            ours, = measure([[*GENERATE, path, "-o", os.devnull]], 3)
            # Its time is quadratic, and it panics on the largest.
            theirs = measure([[ISLEC, path, "-o", os.devnull]], 1) if count <= 10_000 else []
            rows.append([f"{count:,}", "each its own" if has_priorities else "one", *ours.cells(),
                         *(theirs[0].cells() if theirs else ["not run", ""])])
    section = Section("isle-growth")
    section.table(["rules", "priorities", "Skerry", "memory", "`islec`", "memory"], rows)
    section.publish()


def matcher(folder: Path) -> None:
    """One rule file, compiled by both and run on one graph."""
    if not shutil.which("rustc"):
        raise Skipped("rustc is not installed")
    workload = Workload(400)
    rules = folder / "matcher.isle"
    rules.write_text(workload.rules())
    harness.run(peer(), rules, "-o", folder / "matcher.rs")
    harness.run(*GENERATE, rules, "-o", folder / "matcher.hpp")
    programs = [folder / name for name in ("rust", *(Path(cxx).name for cxx in headers.COMPILERS))]
    harness.run("rustc", "--edition=2021", "-Copt-level=3", "-Ccodegen-units=1",
                shutil.copy(HOSTS / "host.rs", folder), "-o", programs[0])
    for compiler, program in zip(headers.COMPILERS, programs[1:]):
        harness.run(compiler, "-std=c++20", "-O3", "-I", folder, "-x", "c++", HOSTS / "host.cpp.in",
                    "-o", program)
    values, rounds = 50_000, 100
    graph = workload.graph(values)
    idle = measure([[program, "lower", 0] for program in programs], 7, graph)
    rows = []
    for term in ("lower", "simplify"):
        costs = measure([[program, term, rounds] for program in programs], 11, graph)
        theirs, *ours = costs
        for cost, reading in zip(costs, idle):
            cost.seconds -= reading.seconds
        assert all(cost.output == theirs.output for cost in ours), "the results differ"
        rows.append([f"`{term}`", f"{theirs.seconds * 1000:.0f} ms",
                     *(f"{cost.seconds * 1000:.0f} ms, {cost.seconds / theirs.seconds:.2f}×"
                       for cost in ours)])
    section = Section("isle-matchers")
    section.table(["term", "`islec`'s Rust", *(f"Skerry, `{p.name}`" for p in programs[1:])], rows)
    section.publish()


def main(names: list[str]) -> int:
    parts = {"units": units, "headers": compiled_headers, "growth": growth, "matcher": matcher}
    if not set(names) <= set(parts):
        sys.exit(__doc__)
    status = 0
    for name in names or parts:
        print(f"-- {name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="skerry-bench-") as folder:
            try:
                parts[name](Path(folder))
            except Skipped as reason:
                print(f"skipped: {reason}")
                status = harness.SKIPPED
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
