"""Reaches each matrix-product goal, and times its C beside the plain product.

Usage: rise.py [SIZE]. The matrices are square, and by default 1024 wide.
"""

import sys
import tempfile
from pathlib import Path

from harness import run
from kernels import GOALS, MATMUL, SKERRY_RISE, compare, emit

FLAGS = ["-O3", "-march=native"]


def main() -> int:
    sizes = dict.fromkeys("mnk", int(sys.argv[1]) if len(sys.argv) > 1 else 1024)
    with tempfile.TemporaryDirectory() as folder:
        timings = compare({goal: emit(goal, sizes) for goal in GOALS}, sizes, Path(folder), FLAGS)
    plain = timings["plain"]
    print(f"the plain product, with {' '.join(FLAGS)}: {plain.cpu:.3f} s")
    print("goal           guides  search s     MB   run CPU s   wall s  speed-up (CPU)")
    for goal in GOALS:
        *stages, usage = run("time", "-f", "%U %S %M", SKERRY_RISE, "search", MATMUL,
                             "--goal", goal).stderr.splitlines()
        user, system, kilobytes = map(float, usage.split())
        timing = timings[goal]
        print(f"{goal:14} {len(stages) - 1:6} {user + system:9.2f} {kilobytes / 1024:6.0f} "
              f"{timing.cpu:11.3f} {timing.wall:8.3f} {plain.cpu / timing.cpu:9.1f}"
              + " WRONG" * (timing.wrong > 0))
    return int(any(timing.wrong for timing in timings.values()))


if __name__ == "__main__":
    sys.exit(main())
