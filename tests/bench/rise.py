"""Reaches each matrix-product goal, and times its C beside the plain product.

Usage: rise.py [SIZE]. The matrices are square, and by default 1024 wide.
"""

import sys
import tempfile
from pathlib import Path

from figures import Section
from harness import run
from kernels import GOALS, MATMUL, SKERRY_RISE, compare, emit

FLAGS = ["-O3", "-march=native"]


def main() -> int:
    sizes = dict.fromkeys("mnk", int(sys.argv[1]) if len(sys.argv) > 1 else 1024)
    with tempfile.TemporaryDirectory() as folder:
        timings = compare({goal: emit(goal, sizes) for goal in GOALS}, sizes, Path(folder), FLAGS)
    plain = timings["plain"]
    rows = []
    for goal in GOALS:
        *stages, usage = run("time", "-f", "%U %S %M", SKERRY_RISE, "search", MATMUL,
                             "--goal", goal).stderr.splitlines()
        user, system, kilobytes = map(float, usage.split())
        timing = timings[goal]
        assert not timing.wrong, f"{goal} gives a wrong product"
        rows.append([f"`{goal}`", len(stages) - 1, f"{user + system:.2f} s",
                     f"{kilobytes / 1024:.0f} MB", f"{timing.cpu:.3f} s", f"{timing.wall:.3f} s",
                     f"{plain.cpu / timing.cpu:.1f}×"])
    section = Section("rise")
    section.table(["goal", "guides", "search", "peak memory", "run, CPU", "run, elapsed",
                   "speed-up, CPU"], rows)
    section.say(f"The plain loop takes {plain.cpu:.2f} s.")
    section.plot("Speed-up over the plain triple loop",
                 {"": {goal: plain.cpu / timings[goal].cpu for goal in GOALS}})
    section.publish()
    return 0


if __name__ == "__main__":
    sys.exit(main())
