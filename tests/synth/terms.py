"""`skerry-cc opt --terms` prints what `skerry synth mine` reads."""

import re
import unittest

from harness import SKERRY_CC, ScratchCase, run
from synthesizing import CLIF, synthesize

CONDITIONS = {"eq": "Equal", "ne": "NotEqual"} | {
    sign[0].lower() + short: sign + name
    for sign in ("Signed", "Unsigned")
    for short, name in (("lt", "LessThan"), ("le", "LessThanOrEqual"), ("gt", "GreaterThan"),
                        ("ge", "GreaterThanOrEqual"))}


class Terms(ScratchCase):
    def terms(self, body: str) -> str:
        text = f"function %f(i32, i32) -> i32 {{\nblock0(v0: i32, v1: i32):\n{body}\n}}\n"
        return run(SKERRY_CC, "opt", self.write("f.clif", text), "-O0", "--terms").stdout

    def test_a_tree_ends_where_a_value_is_shared(self) -> None:
        text = self.terms("v2 = iconst.i32 -8\nv3 = imul v0, v2\nv4 = ineg v3\nv5 = bxor v4, v1\n"
                          "v6 = iadd v5, v3\nreturn v6")
        self.assertEqual(re.sub(r"\(typed \$I32 v\d+\)", "v", text),
                         "(iadd $I32 (bxor $I32 (ineg $I32 v) v) v)\n"
                         "(imul $I32 v (iconst $I32 -8))\n")
        report = synthesize("mine", CLIF, "--corpus", self.write("f.terms", text), "--size", 1)
        self.assertEqual(report["terms"], 2)

    def test_conditions(self) -> None:
        for short, name in CONDITIONS.items():
            text = self.terms(f"v2 = icmp {short} v0, v1\nv3 = uextend.i32 v2\nreturn v3")
            self.assertIn(f"(uextend $I32 (icmp $I8 (IntCC.{name}) ", text)


if __name__ == "__main__":
    unittest.main()
