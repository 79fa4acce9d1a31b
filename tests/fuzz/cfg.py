"""Random edits of random graphs, with the checker and the interpreter after each."""

import argparse
import os
import subprocess
import sys

from harness import BUILD


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=1_000_000, help="the number of edits")
    parser.add_argument("--first", type=int, default=1_000_000, help="the first seed")
    parser.add_argument("--passes", action="store_true", help="let the passes choose the edits")
    options = parser.parse_args()
    name = "MadeByThePasses*" if options.passes else "KeepTheGraph*"
    settings = {"SKERRY_FUZZ_EDITS": str(options.edits), "SKERRY_FUZZ_SEED": str(options.first)}
    return subprocess.run([BUILD / "tests" / "cfg_test", f"--gtest_filter=RandomEdits.{name}"],
                          env=os.environ | settings, check=False).returncode


sys.exit(main())
