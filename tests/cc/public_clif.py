"""Cranelift's own test files: every run line holds, and what is printed parses back."""

import re
import unittest

from harness import SKERRY_CC, ScratchCase, public_data, run

DATA = public_data("clif")


class PublicClif(ScratchCase):
    def check_run_lines(self, folder, *flags):
        total = 0
        for path in sorted((DATA / folder).glob("*.clif")):
            count = len(re.findall(r"^\s*; *run\b", path.read_text(), re.MULTILINE))
            total += count
            with self.subTest(path.name):
                done = run(SKERRY_CC, "run", path, "--strict", *flags)
                self.assertEqual(done.stdout, f"{count} passed, 0 failed, 0 skipped\n")
        print(folder, *flags, f"{total} run lines")
        self.assertGreater(total, 1000)

    def test_scalar_interpreted(self):
        self.check_run_lines("scalar", "--interpret", "-O0")

    def test_scalar_interpreted_after_the_mid_end(self):
        self.check_run_lines("scalar", "--interpret")

    def test_scalar_native(self):
        self.check_run_lines("scalar", "-O0")

    def test_scalar_native_after_the_mid_end(self):
        self.check_run_lines("scalar")

    def test_i128_interpreted(self):
        self.check_run_lines("i128", "--interpret", "-O0")

    def test_i128_interpreted_after_the_mid_end(self):
        self.check_run_lines("i128", "--interpret")

    def test_i128_native_is_right_or_refused(self):
        for path in sorted((DATA / "i128").glob("*.clif")):
            with self.subTest(path.name):
                done = run(SKERRY_CC, "run", path)
                self.assertRegex(done.stdout, r"^\d+ passed, 0 failed, \d+ skipped\n$")
                for line in done.stderr.splitlines():
                    self.assertRegex(line, r"note: %\w+ is left out: .*(i128|it needs)")

    def test_round_trip(self):
        for folder in ("scalar", "i128", "egraph"):
            whole = "\n".join(path.read_text() for path in sorted((DATA / folder).glob("*.clif")))
            source = self.write("whole.clif", re.sub(r";.*", "", whole))
            for level in ("-O0", "-O2"):
                with self.subTest(folder=folder, level=level):
                    first = run(SKERRY_CC, "opt", level, source)
                    omitted = re.findall(r"is left out: (.*)", first.stderr)
                    for reason in omitted:
                        self.assertRegex(reason, r"x\d|f16|f128|vector|atomic")
                    self.assertEqual(first.stdout.count("function ") + len(omitted),
                                     len(re.findall(r"^\s*function ", whole, re.MULTILINE)))
                    second = run(SKERRY_CC, "opt", "-O0", self.write("again.clif", first.stdout))
                    self.assertTrue(first.stdout == second.stdout)


unittest.main()
