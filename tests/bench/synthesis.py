"""Runs the published experiments of rule synthesis, and the superoptimizer's puzzles.

Times are processor seconds, summed over all threads.
"""

import re
import resource
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from figures import Section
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
    rows = []
    for size, published in ((2, "36 s"), (3, "11.7 hours")):
        report, seconds = timed(synthesize, "rewrites", SMT, "--size", size, "--width", 4,
                                "--args", 3, "--constants", "0,1", "-o", folder / "found.rules")
        megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        rows.append([size, f"{report['behaviours'][-1]:,}", f"{report['rules']:,}",
                     f"{seconds:.2f} s", f"{megabytes} MB", published])
        assert report["behaviours"] == [6, 77, 3317, 239454][:size + 1]
    assert report["types"] == {"$Bool": 65487, "$BV4": 173967}
    section = Section("rewrites")
    section.table(["size", "behaviours", "rules", "time", "memory", "published time"], rows)
    section.publish(f"{rows[1][1]} behaviours in {seconds:.0f} s of CPU; the published time is "
                    f"{published}")


def lowering_row(name: str, entries: list[dict[str, Any]], seconds: float) -> list[str]:
    missing = [entry["operator"] for entry in entries if entry["state"] != "proved"]
    return [name, f"{len(entries) - len(missing)} of {len(entries)}", f"{seconds:.1f} s",
            ", ".join(f"`{operator}`" for operator in dict.fromkeys(missing))]


def dialects() -> Iterator[list[str]]:
    for target in (ARITH, COMB):
        report, seconds = timed(synthesize, "lowering", SMT, target, "--width", 8, "--no-cache")
        entries = report["lowerings"]
        assert {e["operator"] for e in entries if e["state"] != "proved"} <= SIGNED_DIVISIONS
        yield lowering_row(f"`smt` to `{target.stem}`", entries, seconds)


def riscv64(folder: Path) -> Iterator[list[str]]:
    extensions = sorted(set(re.findall(r"\brv_\w+", RISCV.read_text()))
                        & {f"rv_{name}" for name in EXTENSIONS})
    for has_extensions in (True, False):
        hidden = [] if has_extensions else ["--without", ",".join(extensions)]
        report, seconds = timed(synthesize, "lowering", RISCV, "--width", 64, "--size", 3,
                                "--no-cache", *hidden)
        entries = report["lowerings"]
        written = written_lowerings([entry["left"] for entry in entries], folder, has_extensions)
        for entry, theirs in zip(entries, written):
            if entry["state"] != "proved":
                # The rule for sdiv has two checks for traps, which `theirs` does not show.
                assert instructions(theirs) > 3 or entry["operator"] == "sdiv", (entry, theirs)
                continue
            assert instructions(entry["right"]) <= instructions(theirs), (entry, theirs)
            if instructions(entry["right"]) < instructions(theirs):
                print(f"shorter than the shipped rule: {entry['left']} to {entry['right']}")
        name = f"CLIF to riscv64, {'with' if has_extensions else 'without'} Zba and Zbb"
        yield lowering_row(name, entries, seconds)


def puzzles() -> Iterator[list[object]]:
    for name in PUZZLES:
        report, seconds = timed(solve, name)
        assert report["size"] <= 4
        yield [name, report["size"], f"{seconds:.2f} s"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        rewrites(Path(name))
        section = Section("lowerings")
        section.table(["lowering", "found and proved", "time", "not found"],
                      [*dialects(), *riscv64(Path(name))])
        section.publish()
    section = Section("puzzles")
    section.table(["problem", "operators in the answer", "time"], puzzles())
    section.publish()


if __name__ == "__main__":
    main()
