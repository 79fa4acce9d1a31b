"""Csmith's random C programs print the same checksum from skerry-cc as from clang."""

import argparse
import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import isas
from corpus import CLANG
from harness import SKERRY_CC, run

INCLUDE = "-I" + os.environ.get("CSMITH_INCLUDE", "/usr/include/csmith")
# A program that takes longer than this under clang -O0 almost never ends.
PATIENCE_SECONDS = 0.3


def output(isa: str, code: Path, seconds: float) -> str | None:
    """Links an object and runs it. None if it takes more of the processor's time than that."""
    program = code.with_suffix("")
    run(isas.gcc(isa), code, "-o", program, "-lm")
    done = run(*isas.emulator(isa), program, status=None,
               preexec_fn=lambda: signal.setitimer(signal.ITIMER_VIRTUAL, seconds))
    if done.returncode == -signal.SIGVTALRM:
        return None
    return done.stdout if done.returncode == 0 else f"an exit status of {done.returncode}"


def check(isa: str, source: Path, levels: list[str], counts: Counter[str]) -> bool:
    """False if the program runs too long to judge."""
    code = source.with_suffix(".o")
    run(CLANG, "-w", f"--target={isa}-linux-gnu", "-fPIC", INCLUDE, "-c", source, "-o", code)
    expected = output(isa, code, PATIENCE_SECONDS)
    if expected is None:
        return False
    for level in levels:
        report = run(SKERRY_CC, "compile", source, "--target", isa, INCLUDE, f"-O{level}",
                     "--stats", "-o", code).stderr
        printed = output(isa, code, 20 * PATIENCE_SECONDS)
        if printed != expected or "checksum" not in expected:
            raise AssertionError(f"at -O{level} it prints {printed!r}, not {expected!r}")
    through, total = re.search(r"functions: (\d+) of (\d+)", report).groups()
    counts.update(passed=1, through=int(through), total=int(total))
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=500, help="the programs to judge")
    parser.add_argument("--target", action="append", help="by default, each that is built")
    parser.add_argument("--levels", default="0,2", help="of optimisation")
    parser.add_argument("--functions", type=int, default=10, help="the most in a program")
    options = parser.parse_args()
    csmith = ["csmith", "--max-funcs", options.functions, "--seed"]
    counts: dict[str, Counter[str]] = {isa: Counter() for isa in options.target or isas.built()}
    for seed in itertools.count(options.first):
        wanting = [isa for isa, tally in counts.items()
                   if tally["passed"] + tally["failed"] < options.count]
        if not wanting:
            break
        with tempfile.TemporaryDirectory(prefix="skerry-csmith-") as folder:
            source = Path(folder) / f"seed{seed}.c"
            source.write_text(run(*csmith, seed, cwd=folder).stdout)
            for isa in wanting:
                try:
                    if not check(isa, source, options.levels.split(","), counts[isa]):
                        counts[isa]["skipped"] += 1
                except (AssertionError, subprocess.TimeoutExpired) as failure:
                    print(*csmith, f"{seed}, {isa}: {failure}", flush=True)
                    counts[isa]["failed"] += 1
    for isa, tally in counts.items():
        print(f"{isa}: {tally['passed']} passed, {tally['failed']} failed, {tally['skipped']}",
              f"skipped as too slow under clang; {tally['through']} of {tally['total']} functions",
              "through the rules")
    return 1 if any(tally["failed"] or not tally["passed"] for tally in counts.values()) else 0


sys.exit(main())
