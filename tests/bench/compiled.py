"""How fast the compiled corpus runs, beside clang's build and ours without the mid-end."""

import argparse
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpus import CLANG, WORKLOADS
from figures import Section
from harness import SKERRY_CC, children_seconds, run

TRIAL_SECONDS = 0.04


@dataclass
class Build:
    program: Path
    instructions: int = 0
    seconds: float = float("inf")


def builds_of(workload: Path, folder: Path) -> list[Build]:
    """Clang's, ours, and ours with the mid-end off."""
    programs = [folder / f"{workload.stem}.{name}" for name in ("clang", "ours", "off")]
    run(CLANG, "-w", "-O2", "-fno-vectorize", "-fno-slp-vectorize", workload, "-o", programs[0],
        "-lm")
    for program, flags in zip(programs[1:], ([], ["--passes=tidy"])):
        run(SKERRY_CC, "compile", workload, "-o", folder / "object.o", *flags)
        run("cc", folder / "object.o", "-o", program, "-lm")
    printed = {run(program, 2).stdout for program in programs}
    assert len(printed) == 1, f"the builds of {workload.name} disagree: {printed}"
    return [Build(program) for program in programs]


def instructions(program: Path, rounds: int) -> int:
    report = run("valgrind", "--tool=cachegrind", "--cache-sim=no",
                 "--cachegrind-out-file=/dev/null", program, rounds).stderr
    return int(re.search(r"I\s+refs:\s+([\d,]+)", report)[1].replace(",", ""))


def seconds(program: Path, rounds: int) -> float:
    start = children_seconds()
    run(program, rounds)
    return children_seconds() - start


def measure(builds: list[Build], trials: int, counts: bool) -> None:
    """Each figure leaves out what the program takes for no rounds."""
    one_round = max(seconds(builds[0].program, 20) - seconds(builds[0].program, 0), 1e-3) / 20
    rounds = max(int(TRIAL_SECONDS / one_round), 5)
    for _ in range(trials):
        for build in builds:
            build.seconds = min(build.seconds, seconds(build.program, rounds))
    for build in builds:
        build.seconds -= min(seconds(build.program, 0) for _ in range(trials))
        if counts:
            build.instructions = instructions(build.program, 1) - instructions(build.program, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="some of the workloads")
    parser.add_argument("--trials", type=int, default=15, help="of which the quickest counts")
    parser.add_argument("--no-counts", action="store_true", help="do not count instructions")
    options = parser.parse_args()
    rows: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory(prefix="skerry-corpus-") as folder:
        for workload in WORKLOADS:
            if options.names and workload.stem not in options.names:
                continue
            clang, ours, off = builds = builds_of(workload, Path(folder))
            measure(builds, options.trials, not options.no_counts)
            row = rows[workload.stem] = [ours.seconds / clang.seconds, ours.seconds / off.seconds]
            if not options.no_counts:
                row += [ours.instructions / other.instructions for other in (clang, off)]
    means = rows["geometric mean"] = [*map(statistics.geometric_mean, zip(*rows.values()))]
    columns = [f"{what} / {other}" for what in ("time", "instructions")
               for other in ("clang", "mid-end off")]
    section = Section("compiled")
    section.table(["workload", *columns[:len(means)]],
                  [[name, *(f"{ratio:.2f}" for ratio in row)] for name, row in rows.items()])
    section.plot("Running time, over that of clang -O2's build",
                 {"": {name: row[0] for name, row in rows.items()}}, (1, "clang"))
    section.publish(f"{means[0]:.2f} times the running time")


main()
