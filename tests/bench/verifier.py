"""Proves Cranelift's mid-end rules, with their own annotations: verifier.py [--explain].

SKERRY_VERIISLE_UNIT names a file that lists the files of Cranelift's `opt` unit as its verifier
loads them, one a line. `--explain` lists each rule that has its specs and is not proved.
"""

import os
import sys
from pathlib import Path

import harness
from figures import Section
from proving import prove

# What VeriISLE's --default-excludes leaves out, and what it always does.
TAGS = ("vector", "atomics", "spectre", "narrowfloat", "amode_const", "i128", "wasm_category_stack",
        "slow", "TODO")
# Its README gives about four minutes on twelve cores. It is not run here.
PUBLISHED_SECONDS = 48 * 60


def main() -> None:
    unit = os.environ.get("SKERRY_VERIISLE_UNIT")
    if not unit:
        print("skipped: SKERRY_VERIISLE_UNIT is not set")
        sys.exit(harness.SKIPPED)
    files = [Path(line) for line in Path(unit).read_text().splitlines() if line]
    options = ["--no-cache", *(f"--skip-tag={tag}" for tag in TAGS)]
    rows, times = [], []
    for name, more in (("`--trust-provides`", ["--trust-provides"]), ("strict", [])):
        run = prove(files, *options, *more)
        failed = [rule for rule in run.report["rules"] if rule["state"] != "proved"]
        specified = [rule for rule in failed if "has no spec" not in rule["reason"]]
        times.append(run.cpu_seconds)
        rows.append([name, run.report["skipped"], len(failed) - len(specified),
                     f"{run.states['proved']:,}", f"{run.obligations:,}", run.states["refuted"],
                     len(specified) - run.states["refuted"], f"{run.cpu_seconds:.0f} s"])
        for rule in specified if "--explain" in sys.argv else []:
            print(f"{name}: {Path(rule['file']).name}:{rule['line']} {rule['reason']}")
    section = Section("verifier")
    section.table(["mode", "skipped", "without a spec", "proved", "obligations", "refuted",
                   "unknown", "CPU time"], rows)
    section.publish(f"{times[0]:.0f} s of CPU; VeriISLE's own README gives about "
                    f"{PUBLISHED_SECONDS // 60} core-minutes")


main()
