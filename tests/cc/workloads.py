"""The corpus prints what clang's build does, on each instruction set.

With no argument it takes a sample, which differs from one instruction set to the next.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import isas
from corpus import WORKLOADS, expected_output
from harness import SKERRY_CC, run

SAMPLE = 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every workload, at -O0 too")
    parser.add_argument("--target", action="append", help="by default, each that is built")
    options = parser.parse_args()
    expected: dict[Path, str] = {}
    failures = 0
    for place, isa in enumerate(options.target or isas.built()):
        workloads = WORKLOADS if options.all else WORKLOADS[place::4][:SAMPLE]
        right = through = total = 0
        levels = ("-O0", "-O2") if options.all else ("-O2",)
        for workload in workloads:
            if workload not in expected:
                with tempfile.TemporaryDirectory(prefix="skerry-corpus-") as folder:
                    expected[workload] = expected_output(workload, Path(folder))
            for level in levels:
                done = run(SKERRY_CC, "run", workload, "--target", isa, level, "--stats",
                           status=None)
                if done.returncode != 0 or done.stdout != expected[workload] or not done.stdout:
                    print(f"{workload.name} on {isa} at {level} prints {done.stdout!r}, not",
                          f"{expected[workload]!r}\n{done.stderr[-1000:]}", flush=True)
                    failures += 1
                    continue
                counts = re.search(r"functions: (\d+) of (\d+)", done.stderr)
                right, through, total = right + 1, through + int(counts[1]), total + int(counts[2])
        print(f"{isa}: {right} of {len(workloads) * len(levels)} builds are right;",
              f"{through} of {total} functions through the rules")
    return 1 if failures else 0


sys.exit(main())
