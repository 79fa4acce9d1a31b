"""Compares what a program prints when skerry-cc compiles it, and when clang does."""

import os
import re

from harness import SKERRY_CC, ScratchCase, run

CLANG = os.environ.get("SKERRY_CLANG", "clang-19")


class ClangCase(ScratchCase):
    def compare(self, source, *flags):
        """Returns the number of functions, and the names of those left to LLVM at either level."""
        program = self.scratch / "program"
        run(CLANG, "-w", source, "-o", program, "-lm")
        expected = run(program).stdout
        self.assertTrue(expected)
        left = set()
        for level in ("-O0", "-O2"):
            report = run(SKERRY_CC, "compile", source, "-o", self.scratch / "program.o", level,
                         "--stats", *flags).stderr
            run("cc", self.scratch / "program.o", "-o", program, "-lm")
            printed = run(program, timeout=60).stdout
            # unittest takes minutes to show how two long texts differ.
            for ours, theirs in zip(printed.splitlines(), expected.splitlines()):
                self.assertEqual(ours, theirs, f"{source.name} at {level}")
            self.assertEqual(len(printed), len(expected), f"{source.name} at {level}")
            names = re.findall(r":\d+:\d+: note: %(\S+) is left to LLVM: \S", report)
            through, total = map(int, re.search(r"functions: (\d+) of (\d+)", report).groups())
            self.assertEqual(total - through, len(names), report)
            left.update(names)
        return total, left
