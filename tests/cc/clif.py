"""CLIF through skerry-cc: its syntax, its errors, and the checker of run lines."""

import random
import unittest

from harness import SKERRY_CC, ScratchCase, run

MODES = [["--interpret", "-O0"], ["--interpret"], ["-O0"], []]

SYNTAX = r"""test run
set opt_level=speed
target x86_64

function %shorthand(i32) -> i32, i8, i32 {  ; café
    ss7 = explicit_slot 16, align = 16
block0(v0: i32):
    jump block9

block3 cold:
    v5 -> v4
    v6 = irsub_imm v5, 100
    v7 = icmp_imm slt v6, -1
    v8 = band_not v6, v0
    return v6, v7, v8

block9:
    v1 = imul_imm v0, -3
    stack_store v1, ss7+12
    v2 = stack_addr.i64 ss7+16
    v3 = load.i32 notrap aligned v2-4
    v4 = sshr_imm v3, 1
    jump block3
}
; run: %shorthand(10) == [115, 0, 0x71]
; run: %shorthand(0) != [0, 0, 0]

function %"with; marks\21"(f32) -> f32 {
    fn0 = %FloorF32(f32) -> f32
block0(v0: f32):
    v1 = func_addr.i64 fn0
    v2 = call_indirect sig0, v1(v0)
    return v2
}
; run: %"with; marks\21"(-2.5) == -0x1.8p1

function u1:2(i64) -> i32, i32 {
    ss0 = explicit_slot 8
    ss1 = explicit_slot 8
    fn0 = %Memcpy(i64, i64, i64) -> i64
block0(v0: i64):
    stack_store v0, ss0
    v1 = stack_addr.i64 ss0
    v2 = stack_addr.i64 ss1
    v3 = iconst.i64 8
    v4 = call fn0(v2, v1, v3)
    v5 = sload16.i32 big v4+1
    v6 = uload8.i32 v4+7
    return v5, v6
}
; run: u1:2(0x8800_0000_00FE_FF00) == [-2, 0x88]

function %fma(f64) -> f64 {
block0(v0: f64):
    v1 = fma v0, v0, v0
    return v1
}
; run: %fma(3.0) == 12.0

function %main() -> i8 {
block0:
    v0 = iconst.i8 2
    return v0
}
; run
; running prose is not a run line
"""

FAILING = """function %divide(i8, i8) -> i8 {
block0(v0: i8, v1: i8):
    v2 = sdiv v0, v1
    return v2
}
; run: %divide(7, 2) == 4
; run: %divide(7, 0) == 0
; run: %divide(-128, -1) == 0
; run: %divide(7, 2) != 3
; run: %divide(-7, 2) == -3
function %negate(f64) -> f64, f64 {
block0(v0: f64):
    v1 = fneg v0
    return v0, v1
}
; run: %negate(0.0) == [0.0, 0.0]
; run: %negate(NaN:0x1) == [NaN:0x1, -NaN]
; run: %negate(NaN:0x1) == [NaN:0x1, -NaN:0x1]
function %peek(i64) -> i8 {
block0(v0: i64):
    v1 = load.i8 v0
    return v1
}
; run: %peek(0) == 0
function %zero() -> i8 {
block0:
    v0 = iconst.i8 0
    return v0
}
; run
; run: %zero() == 0
"""

# The body of `function %f(i32) -> i32`, from its third line; and the first error.
FAULTS = [
    ("v1 = iadd v0, v9", "3:15: error: v9 is not defined"),
    ("v0 = iconst.i32 1", "3:1: error: v0 is defined twice"),
    ("v1 = iad v0, v0", "3:6: error: unknown instruction 'iad'; did you mean 'iadd'?"),
    ("v1 = iadd v0 v0", "3:14: error: expected ','"),
    ("v1 = iadd v0,", "3:14: error: expected a name such as v0"),
    ("v1 = iadd v0, v0, v0", "3:17: error: expected the end of the line"),
    ("v1 = iconst 1", "3:6: error: iconst needs a type"),
    ("v1 = iconst.i8 256", "3:16: error: expected an integer that i8 can hold"),
    ("v1 = iconst.i31 1", "3:13: error: unknown type 'i31'"),
    ("v1 = f32const 0x1.000001p0", "3:15: error: expected a number that f32 can hold"),
    ("v1 = fadd v0, v0", "3:6: error: fadd cannot take (i32, i32)"),
    ("v1 = iadd.i64 v0, v0", "3:6: error: there is no iadd.i64 that takes (i32, i32)"),
    ("v1 = uextend.i32 v0", "3:6: error: there is no uextend.i32 that takes (i32)"),
    ("v1 = icmp lt v0, v0", "3:11: error: expected a condition: eq, ne, slt"),
    ("v1 = uadd_overflow v0, v0", "3:6: error: the number of results is 2, not 1"),
    ("v1 -> v2\nv2 -> v1", "4:7: error: v1 is defined in terms of itself"),
    ("v1 = ineg v2\nv2 = ineg v0", "3:6: error: operand 1 is used before it is defined"),
    ("v1 = stack_addr.i64 ss0", "3:21: error: ss0 is not declared"),
    ("v1 = iconst.i64 0\nv2 = load.i8 big little v1", "4:6: error: an access cannot be both"),
    ("v1 = iconst.i64 0\nv2 = load.i8 v1+0x80000000", "4:16: error: an offset must fit 32"),
    ("trapz v0, oops", "3:11: error: expected a trap code"),
    ("v4294967296 = ineg v0", "3:1: error: this number is not below 2^31"),
    ("jump block0(v0)\nblock1:", "3:1: error: nothing may branch to the entry block"),
    ("jump block7\nblock1:", "3:6: error: block7 is not defined"),
    ("jump block1\nblock1(v1: i8):", "3:1: error: the block arguments are (), not (i8)"),
    ("v1 = ineg v0\nblock1:", "3:6: error: the block does not end in a branch"),
    ("return v0", "3:1: error: this ends the block, but instructions follow it"),
    ("return\nblock1:", "3:1: error: the returned values are (), not (i32)"),
    ("return v0\nblock0:", "4:1: error: block0 is defined twice"),
    ("brif v0, block1, block2\nblock1:\nv1 = ineg v0\njump block2\nblock2:\nv2 = ineg v1",
     "8:6: error: operand 1 is not defined on every path to here"),
    ("; run: %f(1, 2) == 1", "3:12: error: expected no more values than 1"),
    ("; run: %f() == 1", "3:11: error: expected a number"),
    ("; run: %f(1) = 1", "3:14: error: expected '==' or '!='"),
    ("; run: %f(1)", "3:13: error: expected '==' or '!='"),
    ("; run %f(1) == 1", "3:7: error: expected ':'"),
    ("; run: %g(1) == 1", "3:8: error: there is no function %g"),
    ('; run: %"a\0"(1) == 1', "3:9: error: this name has a NUL byte"),
    ("; run", "3:3: error: a bare 'run' needs a function with no parameter"),
]


def function(body):
    return f"function %f(i32) -> i32 {{\nblock0(v0: i32):\n{body}\nreturn v0\n}}\n"

# The table folds the `band` in, and so needs the mask in a register. The `band` is lowered as well,
# and must not then take the load for itself.
FOLDED_TWICE = """function %table_of_mask(i32) -> i32 {
    ss0 = explicit_slot 4
block0(v0: i32):
    v1 = stack_addr.i64 ss0
    store v0, v1
    v2 = load.i32 volatile v1
    v3 = bmask.i32 v2
    v4 = iconst.i32 1
    v5 = band v3, v4
    br_table v5, block1, [block1, block2]
block1:
    v6 = iconst.i32 7
    return v6
block2:
    v7 = iconst.i32 9
    return v7
}
; run: %table_of_mask(0) == 7
; run: %table_of_mask(5) == 9
"""


class Clif(ScratchCase):
    def cc(self, command, text, *flags, status=0):
        self.write("t.clif", text)
        return run(SKERRY_CC, command, "t.clif", *flags, status=status, cwd=self.scratch)

    def test_a_load_is_not_sunk_through_a_value_that_is_needed(self):
        path = self.write("folded.clif", FOLDED_TWICE)
        for mode in MODES:
            self.assertIn("2 passed, 0 failed", run(SKERRY_CC, "run", path, *mode).stdout)

    def test_syntax(self):
        for flags in MODES:
            with self.subTest(flags):
                self.assertEqual(self.cc("run", SYNTAX, "--strict", *flags).stdout,
                                 "6 passed, 0 failed, 0 skipped\n")

    def test_files_as_people_save_them(self):
        clean = self.cc("opt", SYNTAX, "-O0").stdout
        self.assertEqual(self.cc("opt", clean, "-O0").stdout, clean)
        for saved in ("\ufeff" + SYNTAX, SYNTAX.replace("\n", "\r\n"), SYNTAX.replace("\n", "\r"),
                      SYNTAX.replace("    ", "\t"), SYNTAX.rsplit("\n", 2)[0],
                      SYNTAX.encode("utf-16"), SYNTAX.encode("latin-1")):
            self.assertEqual(self.cc("opt", saved, "-O0").stdout, clean)
            self.assertIn("6 passed", self.cc("run", saved, "--interpret").stdout)

    def test_wrong_run_lines_fail_and_the_rest_still_run(self):
        for flags in MODES:
            with self.subTest(flags):
                done = self.cc("run", FAILING, *flags, status=1)
                self.assertEqual(done.stdout, "3 passed, 8 failed, 0 skipped\n")
                for message in ("6:3: error: %divide gave 3, not 4", "7:3: error: %divide trapped",
                                "8:3: error: %divide trapped", "24:3: error: %peek trapped",
                                "9:3: error: %divide gave 3, which it should not",
                                "16:3: error: %negate gave [0.0, -0.0], not [0.0, 0.0]"):
                    self.assertIn("t.clif:" + message, done.stderr)

    def test_print_lines(self):
        text = FAILING.replace("; run", "; prose") + (
            "; print: %divide(7, 2)\n; print: %divide(7, 0)\n; print: %negate(1.0)\n"
            "; print\n; run: %zero() == 0")
        for flags in MODES:
            self.assertEqual(self.cc("run", text, *flags).stdout.splitlines(), [
                "%divide(7, 2) -> 3", "%divide(7, 0) -> trap",
                "%negate(0x1.0000000000000p0) -> [0x1.0000000000000p0, -0x1.0000000000000p0]",
                "1 passed, 0 failed, 0 skipped"])

    def test_which_function_a_line_tests(self):
        one, two = (f"function %f{k}() -> i8 {{\nblock0:\nv0 = iconst.i8 {k}\nreturn v0\n}}\n"
                    for k in (1, 2))
        for text in (f"test run\n{one}{two}; run: %f1() == 1\n; run: %f2() == 2",
                     f"{one}; run: %f1() == 1\n{two}; run: %f1() == 1"):
            done = self.cc("run", text, "--interpret")
            self.assertEqual((done.stdout, done.stderr), ("2 passed, 0 failed, 0 skipped\n", ""))
        done = self.cc("run", f"test run\n{one}; run: %f1() == 1\n{two}; run: %f1() == 2")
        self.assertIn("13:8: warning: under 'test run', this line tests %f2", done.stderr)

    def test_the_interpreter_refuses_what_has_no_meaning(self):
        for declaration, body, message in (
                ("fn0 = %g()", "call fn0()", "did not finish: there is no function %g"),
                ("fn0 = %f(i8)", "v0 = iconst.i8 0\ncall fn0(v0)", "%f() is called as (i8)"),
                ("ss0 = explicit_slot 4", "v0 = stack_load.i32 ss0+1", "trapped: load in %f"),
                ("sig0 = ()", "v0 = iconst.i64 8\ncall_indirect sig0, v0()", "is no function")):
            text = f"function %f() {{\n{declaration}\nblock0:\n{body}\nreturn\n}}\n; run: %f()"
            self.assertIn(message, self.cc("run", text, "--interpret", "-O0", status=1).stderr)

    def test_faults_are_located(self):
        for body, message in FAULTS:
            with self.subTest(body):
                done = self.cc("opt", function(body), status=1)
                self.assertIn("t.clif:" + message, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_each_faulty_function_is_reported(self):
        text = function("v1 = iad v0") + function("")[:-2] + function("v1 = ineg v7")
        self.assertEqual(self.cc("opt", text, status=1).stderr.count("error:"), 3)

    def test_only_opt_takes_one_name_twice(self):
        self.cc("opt", function("") * 2)
        self.assertIn("6:10: error: %f is defined twice",
                      self.cc("run", function("") * 2, status=1).stderr)

    def test_what_the_ir_lacks_is_named_and_skipped(self):
        text = ("function %v() -> i8 {\nblock0:\nv0 = vconst.i8x16 0\n}\n; run\n"
                "function %user() {\nfn0 = %v()\nblock0:\ncall fn0()\nreturn\n}\n; run: %user()\n"
                + function("; run: %f(1) == 1"))
        for flags in (["--interpret"], []):
            done = self.cc("run", text, *flags)
            self.assertEqual(done.stdout, "1 passed, 0 failed, 2 skipped\n")
            self.assertIn("t.clif:3:13: note: %v is left out: it uses the type i8x16", done.stderr)
            self.assertIn("%user is left out: it needs %v", done.stderr)
            self.assertIn("3:13: error: %v",
                          self.cc("run", text, "--strict", *flags, status=1).stderr)
        self.cc("compile", text, "-o", "t.o", status=1)
        self.assertFalse((self.scratch / "t.o").exists())

    def test_damaged_text_is_never_a_crash(self):
        generator = random.Random(1)
        words = (SYNTAX + FAILING).split(" ")
        pieces = []
        for _ in range(400):
            damaged = list(words)
            for _ in range(4):
                damaged[generator.randrange(len(words))] = generator.choice(words + ["", "\0", '"'])
            pieces.append(" ".join(damaged)[:generator.randrange(4000)])
        self.assertRegex(self.cc("opt", "\n".join(pieces), status=1).stderr,
                         r"^t.clif:\d+:\d+: error")
        self.cc("opt", generator.randbytes(100000), status=1)


unittest.main()
