"""Each feature of the import from LLVM, against clang."""

import re
import unittest
from pathlib import Path

from against_clang import CLANG, ClangCase
from harness import SKERRY_CC, SOURCE, run

FOLDER = Path(__file__).parent / "programs"


def integer_operations(bits):
    """Lines of LLVM IR that each end by defining %r from %x and %y. None gives poison."""
    t = f"i{bits}"
    call = f"%r = call {t} @llvm.{{}}.{t}".format
    for op in "add sub mul and or xor".split():
        yield f"%r = {op} {t} %x, %y"
    for op in "shl lshr ashr".split():
        yield f"%n = urem {t} %y, {bits}\n%r = {op} {t} %x, %n"
    for op in "udiv urem sdiv srem".split() if bits > 1 else ():
        yield (f"%p = add {t} %y, 1\n%bad = icmp ult {t} %p, 2\n"
               f"%d = select i1 %bad, {t} -2, {t} %y\n%r = {op} {t} %x, %d")
    for condition in "eq ne ugt uge ult ule sgt sge slt sle".split():
        yield f"%c = icmp {condition} {t} %x, %y\n%r = select i1 %c, {t} -1, {t} 0"
    for op in "umin umax smin smax uadd.sat usub.sat sadd.sat ssub.sat".split():
        yield f"{call(op)}({t} %x, {t} %y)"
    for op in ["ctpop", "bitreverse"] + ["bswap"] * (bits % 16 == 0):
        yield f"{call(op)}({t} %x)"
    for op in "abs ctlz cttz".split():
        yield f"{call(op)}({t} %x, i1 false)"
    for op in "fshl fshr".split():
        yield f"%n = add {t} %x, %y\n{call(op)}({t} %x, {t} %y, {t} %n)"
        yield f"{call(op)}({t} %x, {t} %x, {t} %y)"
    for op in "uadd sadd usub ssub umul smul".split():
        yield (f"%s = call {{{t}, i1}} @llvm.{op}.with.overflow.{t}({t} %x, {t} %y)\n"
               f"%v = extractvalue {{{t}, i1}} %s, 0\n%o = extractvalue {{{t}, i1}} %s, 1\n"
               f"%n = xor {t} %v, -1\n%r = select i1 %o, {t} %n, {t} %v")
    yield (f"%h = ashr {t} %x, {min(bits - 1, 12)}\n%f = sitofp {t} %h to double\n"
           f"%r = fptosi double %f to {t}")
    yield (f"%h = lshr {t} %x, {min(bits - 1, 12)}\n%f = uitofp {t} %h to double\n"
           f"%r = fptoui double %f to {t}")
    yield (f"store i64 -1, ptr @cell\nstore {t} %x, ptr @cell\n%l = load {t}, ptr @cell\n"
           f"%q = getelementptr i8, ptr @cell, i32 {(bits + 7) // 8}\n%g = load i8, ptr %q\n"
           f"%c = icmp eq i8 %g, -1\n%r = select i1 %c, {t} %l, {t} %y")


def integer_module(bits):
    """A program that prints a checksum of each operation, over pairs of edge values."""
    t = f"i{bits}"
    edges = [0, 1, 2, 5, -1, -3, 1 << bits - 1, (1 << bits - 1) - 1, 0x1234_5678_9ABC_DEF1,
             1 << bits // 2]
    text = f"""
        @edges = constant [10 x i64] [{", ".join(f"i64 {edge % 2**64}" for edge in edges)}]
        @cell = global [2 x i64] [i64 -1, i64 -1]
        @format = constant [8 x i8] c"%d %lx\\0A\\00"
        declare i32 @printf(ptr, ...)
        define void @test(i32 %number, ptr %operation) {{
          br label %loop
        loop:
          %i = phi i32 [0, %0], [%next, %loop]
          %sum = phi i64 [0, %0], [%new, %loop]
          %row = udiv i32 %i, 10
          %column = urem i32 %i, 10
          %px = getelementptr i64, ptr @edges, i32 %row
          %py = getelementptr i64, ptr @edges, i32 %column
          %x = load i64, ptr %px
          %y = load i64, ptr %py
          %r = call i64 %operation(i64 %x, i64 %y)
          %scaled = mul i64 %sum, 1000003
          %new = add i64 %scaled, %r
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, 100
          br i1 %more, label %loop, label %done
        done:
          call i32 (ptr, ...) @printf(ptr @format, i32 %number, i64 %new)
          ret void
        }}"""
    narrow, widen = ("trunc", "zext") if bits < 64 else ("bitcast", "bitcast")
    calls = ""
    for number, body in enumerate(integer_operations(bits)):
        text += (f"\ndefine i64 @f{number}(i64 %a, i64 %b) {{\n%x = {narrow} i64 %a to {t}\n"
                 f"%y = {narrow} i64 %b to {t}\n{body}\n%w = {widen} {t} %r to i64\nret i64 %w\n}}")
        calls += f"call void @test(i32 {number}, ptr @f{number})\n"
    return f"{text}\ndefine i32 @main() {{\n{calls}ret i32 0\n}}\n"


class Programs(ClangCase):
    def test_programs(self):
        for source in [*sorted(FOLDER.iterdir()), SOURCE / "examples/hello/hello.c"]:
            with self.subTest(source.name):
                _, left = self.compare(source)
                self.assertEqual(left, set(re.findall(r"\bleft_\w+(?=\()", source.read_text())))

    def test_integers_of_any_width(self):
        for bits in (1, 7, 8, 24, 32, 33, 48, 56, 64):
            with self.subTest(bits):
                self.compare(self.write(f"i{bits}.ll", integer_module(bits)), "--strict")

    def test_text_and_bitcode_that_clang_has_optimised(self):
        for name, flags in ("O0.ll", ["-S", "-g"]), ("O2.bc", ["-c", "-O2", "-fno-vectorize"]):
            with self.subTest(name):
                run(CLANG, "-w", "-emit-llvm", "-fno-slp-vectorize", *flags, FOLDER / "control.c",
                    "-o", self.scratch / name)
                self.compare(self.scratch / name, "--strict")

    def test_code_and_data_agree_on_a_foreign_layout(self):
        # In this layout an i64 is aligned to 4 bytes.
        run(SKERRY_CC, "run", "--strict", self.write("a.ll", """target datalayout = "e"
            @pair = global {i32, i64} {i32 1, i64 7}
            define i32 @main() {
              %second = load i32, ptr getelementptr ({i32, i64}, ptr @pair, i32 0, i32 1)
              %status = sub i32 %second, 7
              ret i32 %status
            }"""))

    def test_a_value_of_endless_parts_is_refused_at_once(self):
        doubled = "".join(f"%t{i + 1} = type {{%t{i}, %t{i}}}\n" for i in range(60))
        for ty in ("%t60", "[1 x " * 5000 + "i8" + "]" * 5000, "[4000000000 x {}]"):
            source = self.write("a.ll", f"%t0 = type {{}}\n{doubled}define void @f(ptr %p) {{\n"
                                        f"load {ty}, ptr %p, align 1\nret void\n}}")
            self.assertIn("more than 128 parts", run(SKERRY_CC, "opt", source, timeout=60).stderr)

    def test_code_for_constant_arguments_is_skipped(self):
        self.compare(self.write("a.c", """#include <stdio.h>
            void exists_nowhere(void);
            int f(int x) {
              if (__builtin_constant_p(x) && x == 0) exists_nowhere();
              if (!__builtin_constant_p(x)) return x + 1;
              __asm__("" : : "i"(x));
              return 0;
            }
            int main(int count, char **words) { printf("%d", f(count)); }"""), "--strict")

    def test_what_is_imported_prints_and_parses_back(self):
        for source in sorted(FOLDER.iterdir()):
            with self.subTest(source.name):
                text = run(SKERRY_CC, "opt", "-O0", source).stdout
                self.assertIn("function %main", text)
                again = run(SKERRY_CC, "opt", "-O0", "--strict", self.write("again.clif", text))
                self.assertEqual(again.stdout, text)

    def test_only_a_dense_switch_gets_a_table(self):
        functions = run(SKERRY_CC, "opt", "-O0", FOLDER / "control.c").stdout.split("function %")
        tables = {text.split("(")[0] for text in functions if "br_table" in text}
        self.assertEqual(tables, {"dense", "wide", "unrolled"})

    def test_every_volatile_access_is_kept(self):
        source = self.write("v.c", "void f(volatile int *p) { *p; *p; *p = 1; *p = 1; }")
        text = run(SKERRY_CC, "opt", source).stdout
        self.assertEqual((text.count("load.i32 volatile"), text.count("store volatile")), (2, 2))
        self.assertEqual(run(SKERRY_CC, "compile", "-S", source).stdout.count("(%rdi)"), 4)

    def test_llvm_does_not_optimise(self):
        source = self.write("f.c", "int f(int x) { int y = x * 8; return y - y; }")
        text = run(SKERRY_CC, "opt", "-O0", source).stdout
        self.assertRegex(text, r"(?s)imul.*isub")
        self.assertNotIn("stack_addr", text)


unittest.main()
