"""The corpus: real C libraries from Debian's packages, each with a small driver in tests/corpus.

A workload prints one checksum, the same on every target. Its argument is a number of rounds.
"""

import os
from pathlib import Path

from harness import SOURCE, run

CLANG = os.environ.get("SKERRY_CLANG", "clang-19")
WORKLOADS = sorted((SOURCE / "tests" / "corpus").glob("*.c"))


def expected_output(workload: Path, folder: Path) -> str:
    """What clang's build of one round prints on this machine."""
    program = folder / f"{workload.stem}.clang"
    run(CLANG, "-w", "-ffp-contract=off", workload, "-o", program, "-lm")
    return run(program).stdout
