"""What must hold of each example's program, wherever it was built."""

import os
import platform
import re

from harness import CXX, HAS_ASAN, SOURCE, run

QUERY = SOURCE / "examples" / "query"
PLUGIN = SOURCE / "examples" / "llvm-plugin"


def plugin_host():
    """The environment of a program that loads the plugin. A sanitized one needs its runtime."""
    if not HAS_ASAN:
        return None
    runtime = run(CXX, f"-print-file-name=libclang_rt.asan-{platform.machine()}.so").stdout.strip()
    return {**os.environ, "LD_PRELOAD": runtime,
            "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":detect_leaks=0"}


def check_query(case, program):
    shown = run(program, "NOT (price + 1 = 10 OR 2 < 1)", "price * 0 + id * 0").stdout.splitlines()
    case.assertEqual([line for line in shown if not line.startswith("--")],
                     ["price <> 9", "price * 0"])


def check_plugin(case, plugin, scratch, level="-O2"):
    """demo.c prints the same with the plugin as without it. Returns the rules that fired."""
    run("clang-19", PLUGIN / "demo.c", "-o", scratch / "plain")
    remarks = run("clang-19", level, f"-fpass-plugin={plugin}", "-Rpass=peephole",
                  PLUGIN / "demo.c", "-o", scratch / "rewritten", env=plugin_host()).stderr
    expected = run(scratch / "plain").stdout
    case.assertRegex(expected, "^[0-9a-f]{16}$")
    case.assertEqual(run(scratch / "rewritten").stdout, expected)
    fired = set(re.findall(r"remark: (\S+) in ", remarks))
    case.assertGreaterEqual(len(fired), 15, remarks)
    return fired
