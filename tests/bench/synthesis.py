"""Runs the published experiments of rule synthesis, and the superoptimizer's puzzles.

Times are processor seconds, summed over all threads.
"""

import re
import resource
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import children_seconds
from synthesizing import (ARITH, COMB, PUZZLES, RISCV, SMT, instructions, solve, synthesize,
                       written_lowerings)

SIGNED_DIVISIONS = {"smt.bvsdiv", "smt.bvsrem", "smt.bvsmod"}
EXTENSIONS = ("sh1add sh2add sh3add add_uw sh1add_uw sh2add_uw sh3add_uw slli_uw andn orn xnor min "
              "max minu maxu rol ror rolw rorw rori roriw clz ctz cpop clzw ctzw cpopw sext_b "
              "sext_h zext_h rev8").split()


def timed(work: Callable[..., dict[str, Any]], *words: object) -> tuple[dict[str, Any], float]:
    start = children_seconds()
    return work(*words), children_seconds() - start


def rewrites(folder: Path) -> None:
    for size, target in ((2, "2 s"), (3, "120 s and 4096 MB")):
        report, seconds = timed(synthesize, "rewrites", SMT, "--size", size, "--width", 4,
                                "--args", 3, "--constants", "0,1", "-o", folder / "found.rules")
        megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        print(f"rewrites to size {size}: behaviours {report['behaviours']}, {report['types']}, "
              f"{report['rules']} rules written, {seconds:.2f} s, {megabytes} MB "
              f"(target: {target})")
        assert report["behaviours"] == [6, 77, 3317, 239454][:size + 1]
    assert report["types"] == {"$Bool": 65487, "$BV4": 173967}


def dialects() -> None:
    total = 0.0
    for target in (ARITH, COMB):
        report, seconds = timed(synthesize, "lowering", SMT, target, "--width", 8, "--no-cache")
        total += seconds
        entries = report["lowerings"]
        lengths = [entry["length"] for entry in entries if entry["state"] == "proved"]
        missing = {entry["operator"] for entry in entries if entry["state"] != "proved"}
        print(f"smt to {target.stem}: {len(lengths)} of {len(entries)} proved, by length "
              f"{ {n: lengths.count(n) for n in sorted(set(lengths))} }, {seconds:.1f} s; "
              f"not found: {', '.join(sorted(missing)) or 'none'}")
        assert missing <= SIGNED_DIVISIONS
    print(f"both: {total:.1f} s (target: 300 s)")


def riscv64(folder: Path) -> None:
    extensions = sorted(set(re.findall(r"\brv_\w+", RISCV.read_text()))
                        & {f"rv_{name}" for name in EXTENSIONS})
    for has_extensions in (True, False):
        hidden = [] if has_extensions else ["--without", ",".join(extensions)]
        report, seconds = timed(synthesize, "lowering", RISCV, "--width", 64, "--size", 3,
                                "--no-cache", *hidden)
        entries = report["lowerings"]
        written = written_lowerings([entry["left"] for entry in entries], folder, has_extensions)
        shorter, missing = [], []
        for entry, theirs in zip(entries, written):
            if entry["state"] != "proved":
                # The rule for sdiv has two checks for traps, which `theirs` does not show.
                assert instructions(theirs) > 3 or entry["operator"] == "sdiv", (entry, theirs)
                missing.append(entry["operator"])
                continue
            assert instructions(entry["right"]) <= instructions(theirs), (entry, theirs)
            if instructions(entry["right"]) < instructions(theirs):
                shorter.append(f"{entry['operator']} ({instructions(entry['right'])} for "
                               f"{instructions(theirs)})")
        print(f"riscv64 {'with' if has_extensions else 'without'} Zba and Zbb: "
              f"{len(entries) - len(missing)} of {len(entries)} proved, {seconds:.1f} s; "
              f"none longer than the shipped rule; shorter: {', '.join(shorter) or 'none'}; "
              f"not found: {', '.join(missing) or 'none'}")


def puzzles() -> None:
    for name in PUZZLES:
        report, seconds = timed(solve, name)
        print(f"{name}: {report['size']} operators, {seconds:.2f} s (target: 4, 60 s)\n"
              f"    {report['term']}")
        assert report["size"] <= 4


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        rewrites(Path(name))
        dialects()
        riscv64(Path(name))
        puzzles()


if __name__ == "__main__":
    main()
