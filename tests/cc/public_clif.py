"""Cranelift's own test files: every run line holds, and what is printed parses back."""

import re
import unittest

import isas
from harness import SKERRY_CC, ScratchCase, public_data, run

DATA = public_data("clif")


def count_run_lines(text: str) -> int:
    return len(re.findall(r"^\s*; *run\b", text, re.MULTILINE))


class PublicClif(ScratchCase):
    def check_run_lines(self, folder, *flags):
        total = 0
        for path in sorted((DATA / folder).glob("*.clif")):
            count = count_run_lines(path.read_text())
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

    def test_i128_interpreted(self):
        self.check_run_lines("i128", "--interpret", "-O0")

    def test_i128_interpreted_after_the_mid_end(self):
        self.check_run_lines("i128", "--interpret")

    def test_interpreted_after_saturation(self):
        for folder in ("scalar", "i128"):
            self.check_run_lines(folder, "--interpret", "--passes", "tidy", "--saturate")

    def test_in_machine_code(self):
        """All the files make one program, so that each instruction set links only twice."""
        texts = []
        for number, path in enumerate(sorted([*DATA.glob("scalar/*.clif"),
                                              *DATA.glob("i128/*.clif")])):
            text = path.read_text()
            for name in set(re.findall(r"^\s*function +%(\w+)", text, re.MULTILINE)):
                text = re.sub(rf"%{name}\b", f"%f{number}_{name}", text)
            texts.append(re.sub(r"^(test|set|target|feature) .*", "", text, flags=re.MULTILINE))
        whole = "test run\n" + "\n".join(texts)
        source = self.write("whole.clif", whole)
        count = count_run_lines(whole)
        self.assertGreater(count, 2000)
        for isa in isas.built():
            for level in ("-O0", "-O2"):
                with self.subTest(isa=isa, level=level):
                    done = run(SKERRY_CC, "run", source, "--strict", "--target", isa, level)
                    self.assertEqual(done.stdout, f"{count} passed, 0 failed, 0 skipped\n")
                    print(isa, level, f"{count} run lines of {len(texts)} files")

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
