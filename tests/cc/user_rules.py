"""`--rules FILE` proves a user's rules and applies them, with no C++ build."""

import os
import unittest

from harness import SKERRY_CC, ScratchCase, run

FUNCTION = """function %f(i32, i32) -> i32 {
block0(v0: i32, v1: i32):
    v2 = imul_imm v0, 12345
    v3 = icmp_imm eq v2, -24690
    v4 = udiv v0, v1
    v5 = select v3, v4, v1
    return v5
}
; run: %f(-2, 0x7fffffff) == 2
; run: %f(5, 3) == 3
"""


class UserRules(ScratchCase):
    def cc(self, command, rules, *flags, status=0, function=FUNCTION):
        return run(SKERRY_CC, command, self.write("f.clif", function), "--rules",
                   self.write("mes règles.rules", rules), *flags, status=status,
                   env={**os.environ, "SKERRY_CACHE": str(self.scratch / "proofs")})

    def test_a_proved_rule_fires_and_is_counted(self):
        rules = "\ufeff(import clif)\r\n" + """(rule halves (simplify (udiv $I32 x y))
            (let ((_ Value (trapz y 1)))
              (ireduce $I32 (udiv $I64 (uextend $I64 x) (uextend $I64 y)))))"""
        done = self.cc("opt", rules, "--stats")
        self.assertRegex(done.stdout, r"(?s)trapz v1.*uextend.i64.*udiv")
        self.assertIn("halves", done.stderr)
        self.assertIn("2 passed", self.cc("run", rules).stdout)

    def test_patterns_see_conditions_and_negative_constants(self):
        function = FUNCTION.replace("imul_imm v0, 12345", "bitrev v0").replace("eq", "slt")
        rules = """(import clif)
            (rule (simplify (icmp $I8 (IntCC.SignedLessThan) (bitrev $I32 x) (iconst _ -24690)))
                  (subsume (icmp $I8 (IntCC.SignedGreaterThan) (bitrev $I32 (bnot $I32 x))
                                 (iconst $I32 24689))))"""
        self.assertIn("24689", self.cc("opt", rules, function=function).stdout)
        unsigned = function.replace("slt", "ult")
        self.assertNotIn("24689", self.cc("opt", rules, function=unsigned).stdout)

    def test_a_wrong_rule_stops_the_compiler(self):
        done = self.cc("compile", "(import clif)\n(rule bad (simplify (udiv _ x y)) x)", "-o",
                       self.scratch / "f.o", status=1)
        self.assertRegex(done.stderr, r"règles.rules:2:\d+: error: rule 'bad' is refuted")
        self.assertFalse((self.scratch / "f.o").exists())

    def test_an_assumption_is_printed(self):
        done = self.cc("opt", '(import clif) (rule (simplify (bnot _ (bnot _ x))) (assume "so") x)')
        self.assertIn("assumed", done.stderr)

    def test_operators_of_the_users_own_are_refused(self):
        done = self.cc("opt", """(import core)
            (op imul ((ty Integer) (x ty) (y ty)) ty (means x))
            (rule (simplify (imul _ x _)) x)""", status=1)
        self.assertRegex(done.stderr, r":2:\d+: error: the mid-end knows only .* 'imul'")

    def test_rules_that_loop_or_explode_stop_and_the_code_is_right(self):
        rules = """(import clif)
            (rule (simplify (imul $I32 x y)) (ineg $I32 (imul $I32 (ineg $I32 x) y)))
            (rule (simplify (ineg $I32 x)) (iadd $I32 (bnot $I32 x) (iconst $I32 1)))
            (rule (simplify (iadd $I32 x y)) (iadd $I32 (bor $I32 x y) (band $I32 x y)))
            (rule (simplify (bor $I32 x y)) (isub $I32 (iadd $I32 x y) (band $I32 x y)))"""
        self.assertIn("2 passed", self.cc("run", rules).stdout)

    def test_usage(self):
        self.assertIn("no rules for 'simplify'", self.cc("opt", "(import clif)", status=1).stderr)
        self.assertIn("-O0", self.cc("opt", "", "-O0", status=2).stderr)


unittest.main()
