"""The instructions that come out, for the forms that an expert would look for.

The argument names the instruction set.
"""

import re
import sys
import unittest

from harness import SKERRY_CC, ScratchCase, run

ISA = sys.argv.pop(1)
PRELUDE = "typedef unsigned long U; typedef unsigned W; void g(void);\n"

# For each instruction set and its features: a C function, and a pattern for its mnemonics.
FORMS = {
    ("riscv64", ""): [
        ("long f(long x) { return x & -16; }", "andi ret"),
        ("long f(long x) { return x + 4000; }", "addi addi ret"),
        ("long f(void) { return 0x12345678; }", "lui addiw ret"),
        ("long f(void) { return 0xffffffffff; }", "li srli ret"),
        ("long f(void) { return 0x123456789abcdef1; }", "auipc ld ret"),
        ("int f(int x, int y) { return x * y; }", "mulw ret"),
        ("long f(long x) { return x * 17; }", "slli add ret"),
        ("U f(U x) { return x >> 7 & 0xfffff; }", "slli srli ret"),
        ("long f(signed char *p) { return p[3]; }", "lb ret"),
        ("void f(long *p) { p[2] = 0; }", "sd ret"),
        ("static int v[9]; int f(void) { return v[2]++; }", "auipc (addi )?lw addiw? sw ret"),
        ("int f(long x) { return x < 9; }", "slti ret"),
        ("void f(long x, long y, long *p) { if (x > y) *p = x; }", "b(lt|ge) (ret )?sd ret"),
        ("void f(char *p) { if (*p == 0) *p = 1; }", "lbu b(ne|eq)z (ret )?li sb ret"),
        ("long f(long x, long y) { return x < y ? 8 : 7; }", "slt addi ret"),
        ("double f(double x, double y, double z) { return __builtin_fma(x, y, -z); }",
         r"fmsub\.d ret"),
        ("long f(double x) { return x; }", r"fcvt\.l\.d ret"),
        ("void f(void) { g(); }", "tail"),
        ("long f(long x, long y) { return x + y * 8; }", "slli add ret"),
        ("U f(U x, U y) { return x & ~y; }", "not and ret"),
    ],
    ("riscv64", "zba"): [
        ("long f(long x, long y) { return x + y * 8; }", "sh3add ret"),
        ("int f(int *p, W i) { return p[i]; }", r"sh2add\.uw lw ret"),
        ("U f(U x, U y) { return x & ~y; }", "not and ret"),
    ],
    ("riscv64", "zbb"): [
        ("U f(U x, U y) { return x & ~y; }", "andn ret"),
        ("long f(long x, long y) { return x < y ? x : y; }", "min ret"),
        ("U f(U x) { return __builtin_rotateleft64(x, 9); }", "rori ret"),
        ("U f(U x) { return __builtin_bswap64(x); }", "rev8 ret"),
        ("long f(long x, long y) { return x + y * 8; }", "slli add ret"),
    ],
    ("s390x", ""): [
        ("long f(long x) { return x & -16; }", "nill br"),
        ("long f(void) { return 0x500000000; }", "llihl br"),
        ("long f(long x, long y) { return x + y + 8; }", "la br"),
        ("U f(U x) { return x >> 7 & 0xfffff; }", "risbgz? br"),
        ("U f(U x, U y) { return x | y << 9; }", "rosbg br"),
        ("long f(long x, long y) { return x + (int)y; }", "agfr br"),
        ("long f(long x, int *p) { return x - p[1]; }", "sgf br"),
        ("long f(char *p, long i) { return p[i + 3]; }", "llgc br"),
        ("float f(float *p) { return p[1] + p[-1]; }", "(le lay|lay le|ley) aeb br"),
        ("U f(U *p) { return *p; }", "lg br"),
        ("void f(short *p) { p[1] = -1; }", "mvhhi br"),
        ("void f(int *p) { p[2] += 3; }", "asi br"),
        ("void f(long *p) { if (*p > 5) p[1] = 0; }", r"cghsi b\w+ mvghi br"),
        ("void f(long x, long *p) { if (x & 0x400) *p = 0; }", r"tmll b\w+ mvghi br"),
        ("void f(long x, long y, long *p) { if (x > y) *p = x; }", r"cgr[bj]\w+ stg br"),
        ("long f(long x, long y, long z) { return y < z ? x : y; }", r"cgr locgr\w+ br"),
        ("double f(double x, double y, double *p) { return __builtin_fma(y, *p, x); }", "madb br"),
        ("void f(void) { g(); }", "jg"),
    ],
}


class Forms(ScratchCase):
    def mnemonics(self, functions: list[str], features: str) -> list[str]:
        source = PRELUDE + "\n".join(text.replace(" f(", f" f{i}(")
                                     for i, text in enumerate(functions))
        text = run(SKERRY_CC, "compile", "-S", "--strict", "--target", ISA,
                   *(["--features", features] if features else []),
                   self.write("forms.c", source)).stdout
        bodies = dict(re.findall(r"^f(\d+):.*?\n(.*?)^\.Lfunc_end", text, re.M | re.S))
        return [" ".join(re.findall(r"^\t([a-z]\S*)", bodies[str(i)], re.M))
                for i in range(len(functions))]

    def test_whole_functions(self) -> None:
        groups = {features: forms for (isa, features), forms in FORMS.items() if isa == ISA}
        self.assertTrue(groups)
        for features, forms in groups.items():
            selected = self.mnemonics([source for source, _ in forms], features)
            for (source, pattern), found in zip(forms, selected):
                with self.subTest(source, features=features):
                    self.assertRegex(found, rf"\A({pattern})\Z")


if __name__ == "__main__":
    unittest.main()
