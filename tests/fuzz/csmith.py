"""Csmith's random C programs print the same checksum from skerry-cc as from clang."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import SKERRY_CC, run

CLANG = os.environ.get("SKERRY_CLANG", "clang-19")
INCLUDE = "-I" + os.environ.get("CSMITH_INCLUDE", "/usr/include/csmith")


def check(seed: int, folder: Path) -> tuple[int, int] | None:
    """The functions through the rules, and in all. None if the program runs too long to judge."""
    source, program = folder / f"seed{seed}.c", folder / "program"
    source.write_text(run("csmith", "--seed", seed, cwd=folder).stdout)
    run(CLANG, "-w", INCLUDE, source, "-o", program)
    try:
        expected = run(program, timeout=2).stdout
    except subprocess.TimeoutExpired:
        return None
    for level in ("-O0", "-O2"):
        report = run(SKERRY_CC, "compile", source, INCLUDE, level, "--stats", "-o",
                     folder / "program.o").stderr
        run("cc", folder / "program.o", "-o", program, "-lm")
        printed = run(program, timeout=60).stdout
        if printed != expected or "checksum" not in printed:
            raise AssertionError(f"at {level} it prints {printed!r}, not {expected!r}")
    through, total = re.search(r"functions: (\d+) of (\d+)", report).groups()
    return int(through), int(total)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="the number of seeds")
    options = parser.parse_args()
    passed, failed, skipped = [], 0, 0
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory(prefix="skerry-csmith-") as folder:
            try:
                counts = check(seed, Path(folder))
            except (AssertionError, subprocess.TimeoutExpired) as failure:
                print(f"csmith --seed {seed}: {failure}", flush=True)
                failed += 1
                continue
        if counts is None:
            skipped += 1
        else:
            passed.append(counts)
    print(f"{len(passed)} passed, {failed} failed, {skipped} skipped as too slow under clang;",
          f"{sum(through for through, _ in passed)} of {sum(total for _, total in passed)}",
          "functions through the rules")
    return 1 if failed or not passed else 0


sys.exit(main())
