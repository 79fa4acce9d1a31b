"""The instructions that come out, for the forms that an expert would look for."""

import re
import sys
import unittest

import isas
from harness import SKERRY_CC, SKIPPED, ScratchCase, run

# A C function, and a pattern for each of its instructions but the last `ret`.
EXACTLY = [
    ("long f(long x) { return x + 0x5000; }", "add x0, x0, #5, lsl #12"),
    ("int f(int x) { return x - 7; }", "sub w0, w0, #7"),
    ("long f(long x) { return x & 0x00ff00ff00ff00ff; }", "and x0, x0, #0xff00ff00ff00ff"),
    ("int f(int x) { return x ^ 0xf000000f; }", "eor w0, w0, #0xf000000f"),
    ("long f(long x, long y) { return x & ~y; }", "bic x0, x0, x1"),
    ("long f(long x, long y) { return x - (y >> 9); }", "sub x0, x0, x1, asr #9"),
    ("long f(long x, int y) { return x + (long)y * 8; }", "add x0, x0, w1, sxtw #3"),
    ("unsigned f(unsigned x, unsigned y) { return x ^ __builtin_rotateright32(y, 7); }",
     "eor w0, w0, w1, ror #7"),
    ("int f(int x) { return x * 9; }", "add w0, w0, w0, lsl #3"),
    ("long f(long x, long y, long z) { return z - x * y; }", "msub x0, x., x., x2"),
    ("long f(int x, int y, long z) { return (long)x * y + z; }", "smaddl x0, w., w., x2"),
    ("unsigned f(unsigned x) { return x >> 5 & 0x3f; }", "ubfx w0, w0, #5, #6"),
    ("int f(int x) { return (int)((unsigned)x << 7) >> 20; }", "sbfx w0, w0, #13, #12"),
    ("int f(int x, int y) { return (x & ~63) | (y & 63); }", "bfxil w0, w1, #0, #6"),
    ("unsigned f(unsigned x, unsigned y) { return x << 5 | y >> 27; }", "extr w0, w0, w1, #27"),
    ("int f(int *p) { return p[1000]; }", r"ldr w0, \[x0, #4000\]"),
    ("long f(short *p) { return p[-3]; }", r"ldursh x0, \[x0, #-6\]"),
    ("long f(long *p, long i) { return p[i]; }", r"ldr x0, \[x0, x1, lsl #3\]"),
    ("float f(float *p, int i) { return p[i]; }", r"ldr s0, \[x0, w1, sxtw #2\]"),
    ("void f(char *p, unsigned i) { p[i] = 0; }", r"strb wzr, \[x0, w1, uxtw\]"),
    ("int f(int x, int y) { return x < y; }", "cmp w., w.", "cset w0, (lt|gt)"),
    ("long f(long x, long y) { return x == -3 ? x + y : y; }", "(add .*|cmn x0, #3)",
     "(add .*|cmn x0, #3)", "csel .*"),
    ("int f(int x, int y, int z) { return z + (x > y); }", "cmp w., w.", "cinc w0, w2, (gt|lt)"),
    ("int f(int x, int y) { return (x > 3) & (y == 9); }", "cmp .*", "ccmp .*", "cset .*"),
    ("int f(float x, float y, long z) { return (z < 0) | (x < y); }",
     "f?cmp .*", "f?ccmp .*", "cset .*"),
    ("long f(double x) { return __builtin_floor(x); }", "fcvtms x0, d0"),
    ("double f(double x) { return x * 1.5; }", "fmov d., #1.50*", "fmul d0, d., d."),
    ("int f(double x) { return x; }", "fcvtzs w0, d0"),
    ("__int128 f(__int128 x, __int128 y) { return x + y; }", "adds x0, .*", "adcs? x1, .*"),
]

# A C function, and a pattern that one of its instructions matches.
WITHIN = [
    ("void f(long x) { if (x) g(1); g(2); }", "cbn?z x0, .*"),
    ("void f(long x) { if (x & 1L << 40) g(1); g(2); }", "tbn?z x0, #40, .*"),
    ("void f(int x) { if (x < 0) g(1); g(2); }", "tbn?z w0, #31, .*"),
    ("void f(int x) { switch (x) { case 0: g(7); case 1: g(3); case 2: g(9); case 3: g(4);"
     " case 5: g(2); case 6: g(1); } }", r"ldrb w\d+, \[x\d+, x\d+\]"),
]


class Assembly(ScratchCase):
    def instructions(self, functions: list[str]) -> list[list[str]]:
        source = "void g(int);\n" + "\n".join(
            text.replace(" f(", f" f{i}(") for i, text in enumerate(functions))
        text = run(SKERRY_CC, "compile", "-S", "--strict", "--target", "aarch64",
                   self.write("a.c", source)).stdout
        bodies = [re.search(rf"^f{i}:(.*?)^\.Lfunc_end", text, re.M | re.S)[1]
                  for i in range(len(functions))]
        return [[" ".join(line.split()) for line in re.findall(r"^\t([a-z][^/\n]*)", body, re.M)]
                for body in bodies]

    def test_whole_functions(self) -> None:
        for (function, *patterns), lines in zip(EXACTLY,
                                                self.instructions([row[0] for row in EXACTLY])):
            with self.subTest(function):
                self.assertRegex("\n".join(lines), "^" + "\n".join([*patterns, "ret"]) + "$")

    def test_branches(self) -> None:
        for (function, pattern), lines in zip(WITHIN,
                                              self.instructions([row[0] for row in WITHIN])):
            with self.subTest(function):
                self.assertRegex("\n".join(lines), f"(?m)^{pattern}$")


if "aarch64" not in isas.built():
    print("skipped: this build leaves out aarch64")
    sys.exit(SKIPPED)
unittest.main()
