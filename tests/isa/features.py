"""Features guard rules, and the mid-end extracts the form that the target does best."""

import re
import sys
import unittest
from pathlib import Path

import isas
from harness import SKERRY_CC, SOURCE, ScratchCase, run

# An instruction set, a feature, an expression, and an instruction that only the feature gives.
GUARDED = [
    ("x86_64", "popcnt", "__builtin_popcountl(x)", "popcntq"),
    ("x86_64", "lzcnt", "__builtin_clzl(x)", "lzcntq"),
    ("x86_64", "bmi", "~x & y", "andnq"),
    ("x86_64", "bmi", "x & (x - 1)", "blsrq"),
    ("x86_64", "bmi2", "x >> y", "shrxq"),
    ("x86_64", "bmi2", "x >> 9 | x << 55", "rorxq"),
    ("riscv64", "zba", "x + y * 8", "sh3add"),
    ("riscv64", "zbb", "__builtin_popcountl(x)", "cpop"),
]
EVERY_FEATURE = {"x86_64": "bmi,bmi2,lzcnt,-popcnt", "riscv64": "zba,zbb"}

COUNTS = "".join(f"""
    function %{ty}({ty}) -> {ty} {{
    block0(v0: {ty}):
        v1 = popcnt v0
        return v1
    }}
    ; run: %{ty}(-1) == {ty[1:]}
    ; run: %{ty}(0x53) == 4
    """ for ty in ("i8", "i16", "i32", "i64", "i128"))

FEW_BITS = """
    function %f(i64) -> i8 {
    block0(v0: i64):
        v1 = popcnt v0
        v2 = icmp_imm ult v1, 2
        return v2
    }
    ; run: %f(0) == 1
    ; run: %f(64) == 1
    ; run: %f(65) == 0
    """
# Whether one instruction counts bits, for each instruction set and its features.
COUNTS_AT_ONCE = {("x86_64", "popcnt"): True, ("x86_64", "-popcnt"): False,
                  ("riscv64", "zbb"): True, ("riscv64", ""): False, ("s390x", ""): False}


class Features(ScratchCase):
    def test_each_feature_guards_its_instructions(self):
        for isa, feature, expression, instruction in GUARDED:
            if isa not in isas.built():
                continue
            source = self.write("f.c", "typedef unsigned long u;"
                                       f"u f(u x, u y) {{ return {expression}; }}")
            for flags, is_used in ([f"--features=+{feature}"], True), \
                                  ([f"--features=-{feature}"], False), ([], feature == "popcnt"):
                with self.subTest(f"{isa} {expression} {flags}"):
                    text = run(SKERRY_CC, "compile", "-S", "--strict", "--target", isa, *flags,
                               source).stdout
                    self.assertEqual(bool(re.search(rf"\t{instruction}\t", text)), is_used, text)

    def test_the_guarded_rules_run(self):
        for isa, features in EVERY_FEATURE.items():
            if isa not in isas.built():
                continue
            if not isas.emulator(isa) and "bmi2" not in Path("/proc/cpuinfo").read_text():
                self.skipTest("this processor lacks BMI2")
            flags = [f"--target={isa}", f"--features={features}"]
            done = run(SKERRY_CC, "run", self.write("counts.clif", COUNTS), "--strict", *flags)
            self.assertIn("10 passed, 0 failed, 0 skipped", done.stdout)
            run(sys.executable, SOURCE / "tests/fuzz/lowering.py", "--count=100", *flags)

    def test_targets_extract_different_forms(self):
        source = self.write("few.clif", FEW_BITS)
        for (isa, features), counts in COUNTS_AT_ONCE.items():
            if isa not in isas.built():
                continue
            with self.subTest(f"{isa} {features}"):
                flags = [f"--target={isa}", *([f"--features={features}"] if features else [])]
                text = run(SKERRY_CC, "opt", source, *flags).stdout
                self.assertEqual(("popcnt" in text, "band" in text), (counts, not counts), text)
                self.assertIn("3 passed", run(SKERRY_CC, "run", source, *flags).stdout)

    def test_an_unknown_feature_is_refused(self):
        source = self.write("f.c", "")
        for features in ("avx9", "-", "+", ",", "é"):
            done = run(SKERRY_CC, "compile", "-S", source, f"--features={features}", status=2)
            self.assertRegex(done.stderr, r"has no feature '.*'; (choose from|it has none)")


if __name__ == "__main__":
    unittest.main()
