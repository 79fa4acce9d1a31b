"""The differential test of the matchers, over many seeds: matchers.py [FIRST_SEED [COUNT]]."""

import collections
import sys
import tempfile
from pathlib import Path

import harness

sys.path.append(str(harness.SOURCE / "tests" / "isle"))
import differential


def main(first: int = 100, count: int = 30) -> None:
    total = collections.Counter()
    for seed in range(first, first + count):
        with tempfile.TemporaryDirectory() as folder:
            total += differential.compare(Path(folder), seed, [2, 6, 12, 30] * 10 + [250] * 2)
    print(f"{count} seeds, no disagreement: {dict(total)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
