"""Proves the shipped rules with an empty cache, and again with a full one."""

import tempfile

import harness
from proving import prove

SETS = [harness.SOURCE / "rules" / "opt" / "midend.rules",
        *sorted(harness.SOURCE.glob("isa/*/lower/lower.rules"))]


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for name, target in (("cold", 240), ("warm", 1)):
            runs = [prove([rules], "--cache", cache, "-j", 2) for rules in SETS]
            for rules, run in zip(SETS, runs):
                print(f"{name}  {rules.relative_to(harness.SOURCE)}: {run}")
                assert set(run.states) == {"proved"}, run.states
            print(f"{name}  in all: {sum(run.seconds for run in runs):.2f} s on two threads "
                  f"(target: {target} s)")


main()
