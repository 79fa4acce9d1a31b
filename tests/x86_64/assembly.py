"""The instructions that come out, for the forms that an expert would look for."""

import re
import unittest

from harness import SKERRY_CC, ScratchCase, run

# A C function, and a pattern for each of its instructions but the last `ret`.
EXACTLY = [
    ("long f(long x) { return x & -16; }", "movq %rdi, %rax", r"andq \$-16, %rax"),
    ("long f(long x, long y) { return x + y * 8; }", r"leaq \(%rdi,%rsi,8\), %rax"),
    ("long f(long x, long y) { return x + y * 16; }", r"shlq \$4, %rsi", "leaq .*"),
    ("long f(long x, int n) { return x >> n; }", "mov.*", "mov.*", "sarq %cl, %rax"),
    ("int f(int x) { return x * 5; }", r"leal \(%rdi,%rdi,4\), %eax"),
    ("int f(int *p, long i) { return p[i]; }", r"movl \(%rdi,%rsi,4\), %eax"),
    ("long f(signed char *p) { return p[3]; }", r"movsbq 3\(%rdi\), %rax"),
    ("long f(long *p, long x) { return x ^ p[1]; }", "movq %rsi, %rax", r"xorq 8\(%rdi\), %rax"),
    ("double f(double *p, double x) { return x / *p; }", r"divsd \(%rdi\), %xmm0"),
    ("void f(short *p) { p[1] = -1; }", r"movw \$-1, 2\(%rdi\)"),
    ("void f(int *p, int x) { p[2] += x; }", r"addl %esi, 8\(%rdi\)"),
    ("static int g[9]; void f(int x) { g[2] = x; }", r"movl %edi, g\+8\(%rip\)"),
    ("unsigned long f(unsigned x, unsigned y) { return x ^ y; }", "movl .*", "xorl .*, %eax"),
    ("double f(double x) { return __builtin_floor(x); }", r"roundsd \$9, %xmm0, %xmm0"),
    ("int f(unsigned char *p, long i) { return p[i + 3]; }", r"movzbl 3\(%r.i,%r.i\), %eax"),
    ("int f(double x) { return x; }", "cvttsd2si %xmm0, %eax"),
    ("float f(float x, float y) { return x < y ? x : y; }", "minss %xmm1, %xmm0"),
    ("long f(long x) { return x & 255; }", "movzbl %dil, %eax"),
    ("void f(long *p) { ++*p; }", r"incq \(%rdi\)"),
    ("unsigned long f(unsigned long x, unsigned long y) { return (unsigned __int128)x * y >> 64; }",
     "movq %r.i, %rax", "mulq %r.i", "movq %rdx, %rax"),
]

# A CLIF function's signature and body, and a pattern that its instructions must hold.
WITHIN = [
    ("(i64, i64) -> i64", "v2 = icmp ult v0, v1 | v3 = iconst.i64 9 | "
     "v4 = select v2, v3, v1 | return v4",
     r"cmpq %rsi, %rdi\n(mov.*\n)*cmov(b|ae)q "),
    ("(i64, i32) -> i32", "v2 = load.i32 notrap v0 | v3 = icmp_imm sgt v2, 7 | "
     "brif v3, block1, block2 | "
     "block1: | return v1 | block2: | trap user1", r"cmpl \$7, \(%rdi\)\nj(le|g) "),
    ("(i32, i32) -> i32", "v2 = band_imm v0, 0x400 | brif v2, block1, block2 | "
     "block1: | return v1 | block2: | trap user1", r"testl \$1024, %edi\njn?e "),
    ("(f64, f64) -> f64", "v2 = fcmp lt v0, v1 | brif v2, block1, block2 | "
     "block1: | return v1 | block2: | trap user1", r"ucomisd %xmm0, %xmm1\nj(be|a) "),
    ("(i32, i32) -> i32", "br_table v0, block1, [block2, block1, block2] | "
     "block1: | return v1 | block2: | return v0",
     r"cmpl \$3, %e..\nj(ae|b) (.*\n)+movslq \(%r..,%r..,4\).*\naddq .*\njmpq \*"),
    ("(i64, i64) -> i64", "v2 = ushr v0, v1 | v3 = band_imm v2, 1 | brif v3, block1, block2 | "
     "block1: | return v1 | block2: | trap user1", r"btq %rsi, %rdi\nj(b|ae) "),
    # A value with two users is extended where it is made.
    ("(i64, i64) -> i64", "v2 = load.i8 v0 | store v2, v1 | v3 = sextend.i64 v2 | return v3",
     r"\Amovsbq \(%rdi\), %rax\nmovb %al, \(%rsi\)\nretq"),
    ("(i32, i64) -> i64", "v2 = imul_imm v0, 77 | store v2, v1 | v3 = uextend.i64 v2 | return v3",
     r"\Aimull \$77, %edi, %eax\nmovl %eax, \(%rsi\)\nretq"),
    # A load that may trap stays though nothing uses it, and passes no store.
    ("(i64, i64)", "v2 = load.i32 v0+4 | return", r"movl 4\(%rdi\)"),
    ("(i64, i64) -> i64", "v2 = load.i64 notrap v0 | store notrap v1, v1 | "
     "v3 = iadd v1, v2 | return v3",
     r"movq \(%rdi\), .*\n(.*\n)*movq %rsi, \(%rsi\)"),
    # A load is not folded into a comparison that is made twice.
    ("(i64, i64) -> i64, i8", "v2 = load.i64 volatile v0 | v3 = icmp eq v2, v1 | "
     "v4 = select v3, v0, v1 | return v4, v3", r"\A(?!(.*\n)*.*\(%r(.*\n)+.*\(%r)(.*\n)*movq \(%r"),
    # LLVM would make a branch of a plain cmov that has a load for an operand.
    ("(i64, i64) -> i64", "v2 = load.i64 notrap v0 | "
     "v3 = select_spectre_guard v1, v2, v0 | return v3",
     r"\A(?!(.*\n)*j)(.*\n)*cmov"),
]


def clif_function(name, signature, body):
    types = re.match(r"\((.*?)\)", signature)[1].split(", ")
    parameters = ", ".join(f"v{i}: {ty}" for i, ty in enumerate(types))
    body = body.replace(" | ", "\n")
    return f"function %{name}{signature} {{\nblock0({parameters}):\n{body}\n}}\n"


class Assembly(ScratchCase):
    def compiled(self, name, source):
        """The instructions of each function, one to a line."""
        text = run(SKERRY_CC, "compile", "-S", "--strict", self.write(name, source)).stdout
        bodies = re.findall(r"^(\w+):.*?\n(.*?)^\.Lfunc_end", text, re.M | re.S)
        return {name: "".join(" ".join(line.split()) + "\n"
                              for line in re.findall(r"^\t([a-z][^#\n]*)", body, re.M))
                for name, body in bodies}

    def test_whole_functions(self):
        functions = self.compiled("cases.c", "\n".join(
            case[0].replace(" f(", f" f{i}(") for i, case in enumerate(EXACTLY)))
        for i, (source, *instructions) in enumerate(EXACTLY):
            with self.subTest(source):
                self.assertRegex(functions[f"f{i}"],
                                 r"\A" + r"\n".join(instructions) + r"\nretq\n\Z")

    def test_a_tail_call_needs_no_frame(self):
        functions = self.compiled("tail.c", "int g(int); int f(int x) { return g(x ^ 1); }")
        self.assertEqual(functions["f"], "xorl $1, %edi\njmp g@PLT\n")

    def test_sequences(self):
        functions = self.compiled("cases.clif", "".join(
            clif_function(f"f{i}", *case[:2]) for i, case in enumerate(WITHIN)))
        for i, (_, body, pattern) in enumerate(WITHIN):
            with self.subTest(body):
                self.assertRegex(functions[f"f{i}"], pattern)


if __name__ == "__main__":
    unittest.main()
