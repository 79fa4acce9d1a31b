"""Each kind of fault in a rule stops the matcher being generated."""

import os
import shutil
import unittest

from harness import SKERRY, SOURCE, ScratchCase, run

# A file, some of its text, what that is changed to, and the rule that must then be refuted.
FAULTS = {
    "the wrong instruction": (
        "lower/integer.rules", "(isub sub_rr", "(isub add_rr", "registers.isub"),
    "junk above a narrow value": (
        "lower/extensions.rules", "(popcnt_rr (zero_extended x))", "(popcnt_rr x)", "popcnt"),
    "clobbered flags": (
        "lower/integer.rules", "(cmov (cc) x y))))", "(cmov (cc) (add_ri x 0) y))))",
        "extreme.smin"),
    "an immediate that is too wide": (
        "lower/integer.rules", "(where (fits 32 k))\n        (ri", "(ri", "immediate.iadd"),
    "a lost trap": ("lower/integer.rules", "(trap_if (Cond.B))", "(trap_if (Cond.O))",
                    "uadd_overflow_trap"),
    "the wrong address": ("lower/operands.rules", "(indexed x y 1 offset)",
                          "(indexed x y 2 offset)", "summed_plain"),
    "a load that is too wide": ("lower/memory.rules", "(movzx_rm32 $R64 (address p offset))",
                                "(movzx_rr $R64 (low $R32 (mov_rm $R64 (address p offset))))",
                                "little.uload32"),
}


class Gate(ScratchCase):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "isa", self.scratch / "isa")
        self.rules = self.scratch / "isa/x86_64/lower/lower.rules"
        # The build has proved the rules that are not changed here.
        self.cache = os.environ.get("SKERRY_CACHE", self.scratch / "cache")

    def test_wrong_rules_fail_with_counterexamples(self):
        for name, right, wrong, _ in FAULTS.values():
            path = self.scratch / "isa/x86_64" / name
            self.assertIn(right, path.read_text())
            path.write_text(path.read_text().replace(right, wrong))
        header = self.scratch / "x86_64.hpp"
        errors = run(SKERRY, "gen", self.rules, "-o", header, "--cache", self.cache,
                     status=1).stderr
        self.assertFalse(header.exists())
        reports = errors.split(": error: ")
        for fault, (_, _, _, rule) in FAULTS.items():
            with self.subTest(fault):
                found = [text for text in reports if text.startswith(f"rule '{rule}' is refuted")]
                self.assertTrue(found, errors)
                self.assertRegex(found[0], r"\b(x|p)\b.*0x[0-9a-f]+")


if __name__ == "__main__":
    unittest.main()
