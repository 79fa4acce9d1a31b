"""ISLE's own examples are accepted or rejected as its compiler does, and their headers compile."""

import unittest

import harness
import headers

DATA = harness.public_data("isle")
# What the first error of each rejected file must be about.
CAUSES = {
    "bad_converters": "unknown type", "bound_var_type_mismatch": "expected",
    "converter_extractor_constructor": "expected", "error1": "", "extra_parens": "parentheses",
    "impure_expression": "not pure", "impure_rhs": "not pure", "multi_internal_etor": "multi",
    "multi_prio": "no priorities", "recursion_cycle": "'rec'", "recursion_direct": "'rec'",
}


class Examples(harness.ScratchCase):
    def test_accepted(self):
        made = [headers.instantiate([path], self.scratch, f"example_{path.stem}")
                for path in sorted(DATA.glob("accept/*.isle"))]
        self.assertGreater(sum(count for _, count in made), len(made))
        headers.compile_cleanly("".join(source for source, _ in made), self.scratch)

    def test_rejected(self):
        paths = sorted(DATA.glob("reject/*.isle"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                done = harness.run(harness.SKERRY, "check", path, status=1)
                self.assertRegex(done.stderr,
                                 rf"{path.name}:\d+:\d+: error: .*{CAUSES.get(path.stem, '')}")


if __name__ == "__main__":
    unittest.main()
