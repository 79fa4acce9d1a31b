"""Proves Cranelift's mid-end rules, with their own annotations: verifier.py [--explain].

SKERRY_VERIISLE_UNIT names a file that lists the files of Cranelift's `opt` unit as its verifier
loads them, one a line. `--explain` lists each rule that has its specs and is not proved.
"""

import os
import sys
from pathlib import Path

import harness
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
    for name, more in (("--trust-provides", ["--trust-provides"]), ("strict", [])):
        run = prove(files, *options, *more)
        failed = [rule for rule in run.report["rules"] if rule["state"] != "proved"]
        specified = [rule for rule in failed if "has no spec" not in rule["reason"]]
        share = run.cpu_seconds / PUBLISHED_SECONDS
        print(f"{name}: {run}, {share:.3f} of VeriISLE's published time")
        print(f"  {run.report['skipped']} rules are skipped for their tags, "
              f"{len(failed) - len(specified)} meet a term with no spec, and {len(specified)} fail")
        for rule in specified if "--explain" in sys.argv else []:
            print(f"  {Path(rule['file']).name}:{rule['line']} {rule['reason']}")


main()
