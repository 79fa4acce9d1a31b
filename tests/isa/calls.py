"""Calls between our code and GCC's, in both directions. The argument names the instruction set."""

import random
import sys
import unittest

import isas
from harness import SKERRY_CC, ScratchCase, run

ISA = sys.argv.pop(1)
PROMOTED = ["int", "unsigned", "long", "double", "__int128"]
SCALARS = [*PROMOTED, "signed char", "unsigned char", "short", "unsigned short", "float", "double",
           "_Bool"]
STRUCTS = [["int", "int"], ["long", "double"], ["double", "float"], ["long", "long"], ["float"],
           ["float", "int"], ["double"] * 2, ["double"] * 4, ["signed char"] * 3, ["short"] * 5,
           ["long"] * 3, ["signed char"] * 19, ["short"] * 11, ["double"] * 20,
           ["signed char"] * 133]
if ISA != "x86_64":  # There clang makes vectors of these, which are left to LLVM.
    STRUCTS += [["float"] * 2, ["float"] * 3]
SIGNATURES = 48


def generated_calls(are_variadic: bool) -> tuple[str, str]:
    """Callees that check their arguments, and a caller that checks their results."""
    generator = random.Random(2)
    header = ["#include <stdarg.h>", "void check(int holds, int line);",
              "#define CHECK(c) check(c, __LINE__)"]
    fields = {}
    for i, types in enumerate(STRUCTS):
        fields[f"struct s{i}"] = types
        header.append(f"struct s{i} {{ {' '.join(f'{t} f{j};' for j, t in enumerate(types))} }};")

    def value(ty: str) -> tuple[str, dict[str, str]]:
        """Its text, and the text of each scalar in it by the path to that."""
        if ty not in fields:
            text = f"({ty}){generator.getrandbits(64)}ul"
            if ty == "__int128":
                text = f"(({ty}){generator.getrandbits(63)}ul << 64 | {text})"
            return text, {"": text}
        parts = {f".f{j}": value(field)[0] for j, field in enumerate(fields[ty])}
        return f"({ty}){{{', '.join(parts.values())}}}", parts

    def checks(name: str, parts: dict[str, str]) -> str:
        return f"CHECK({' & '.join(f'({name}{path} == {text})' for path, text in parts.items())});"

    callees, calls = [], []
    for i in range(SIGNATURES // 2 if are_variadic else SIGNATURES):
        count = generator.choice([1, 3, 8, 14, 30])
        named = generator.randint(1, min(count, 9)) if are_variadic else count
        scalars = PROMOTED if are_variadic else SCALARS
        result, *types = [generator.choice(list(fields) if generator.random() < 0.25 else scalars)
                          for _ in range(1 + count)]
        declared = [f"{ty} a{j}" for j, ty in enumerate(types)]
        head = f"{result} f{i}({', '.join(declared[:named] + ['...'] * are_variadic)})"
        header.append(f"{head};")
        returned, *arguments = [value(ty) for ty in [result, *types]]
        callees.append(f"{head} {{")
        if are_variadic:
            callees += [f"va_list rest; va_start(rest, a{named - 1});",
                        *(f"{declared[j]} = va_arg(rest, {types[j]});"
                          for j in range(named, count))]
        callees += [*(checks(f"a{j}", parts) for j, (_, parts) in enumerate(arguments)),
                    f"return {returned[0]}; }}"]
        pointer = f"__typeof__(f{i}) *volatile p = f{i};"
        calls.append(f"{{ {pointer} {result} r = {'p' if i % 3 == 0 else f'f{i}'}"
                     f"({', '.join(text for text, _ in arguments)}); {checks('r', returned[1])} }}")
    return ("\n".join(header + callees) + "\n",
            "\n".join([*header, "void test(void) {", *calls, "}"]) + "\n")


MAIN = r"""
#include <stdio.h>
void test(void);
static int checked, failed;
void check(int holds, int line) {
  ++checked;
  if (!holds) printf("line %d fails\n", failed = line);
}
int main(void) {
  test();
  printf("%d checked\n", checked);
  return failed != 0;
}
"""

CHECK = "void check(int holds, int line);\n#define CHECK(c) check(c, __LINE__)\n"


class Calls(ScratchCase):
    def link_and_run(self, ours: str, theirs: str, suffix: str = "c",
                     levels: tuple[str, ...] = ("-O0", "-O2")) -> str:
        """Returns what the program printed, which is the same at each level."""
        objects = []
        for name, text in (("main", MAIN), ("theirs", theirs)):
            objects.append(self.scratch / f"{name}.o")
            run(isas.gcc(ISA), "-c", self.write(f"{name}.c", text), "-o", objects[-1])
        printed = set()
        for level in levels:
            run(SKERRY_CC, "compile", self.write(f"ours.{suffix}", ours), level, "--strict",
                "--target", ISA, "-o", self.scratch / "ours.o")
            run(isas.gcc(ISA), *objects, self.scratch / "ours.o", "-pthread",
                "-o", self.scratch / "program")
            printed.add(run(*isas.emulator(ISA), self.scratch / "program", timeout=60).stdout)
        self.assertEqual(len(printed), 1)
        return printed.pop()

    def test_generated_signatures(self):
        callees, caller = generated_calls(False)
        count = callees.count("CHECK((") + caller.count("CHECK((")
        self.assertEqual(self.link_and_run(callees, caller), f"{count} checked\n")
        self.assertEqual(self.link_and_run(caller, callees), f"{count} checked\n")

    def test_generated_variadic_signatures(self):
        callees, caller = generated_calls(True)
        count = callees.count("CHECK((") + caller.count("CHECK((")
        self.assertEqual(self.link_and_run(caller, callees), f"{count} checked\n")

    def test_a_wrong_signature_is_noticed(self):
        theirs = CHECK + "void f(long x, double y) { CHECK(x == 1 && y == 2); }"
        with self.assertRaisesRegex(AssertionError, "line 3 fails"):
            self.link_and_run("void f(double, double); void test(void) { f(1, 2); }", theirs)

    def test_tail_calls(self):
        # The first two would need gigabytes of stack. The others must not become jumps.
        ours = CHECK + """
            long their_step(long, long (*)(long));
            int reads(int *), many(long, long, long, long, long, long, long, long, long);
            long our_step(long n) { return n == 0 ? 7 : their_step(n - 1, our_step); }
            long apply(long n, long (*f)(long)) { return f(n); }
            __attribute__((noinline)) int local(int x) { return reads(&x); }
            __attribute__((noinline)) int spread(long x) { return many(x, x, x, x, x, x, x, x, x); }
            void test(void) {
              CHECK(our_step(30000000) == 7 && local(5) == 5 && spread(3) == 6);
            }"""
        theirs = """
            long apply(long, long (*)(long));
            __attribute__((optimize("O2")))
            long their_step(long n, long (*f)(long)) { return apply(n, f); }
            int reads(int *p) { volatile char junk[256] = {0}; return *p + junk[0]; }
            int many(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
              return a + i;
            }"""
        self.assertEqual(self.link_and_run(ours, theirs, levels=("-O2",)), "1 checked\n")

    def test_variadic_calls(self):
        ours = r"""
            int printf(const char *, ...);
            void test(void) {
              printf("%d %s\n", 1, "none");
              printf("%g %ld %g %g %g %g %g %g %g %g %g %d %d %d %d %d\n",
                     .5, -2L, 1., 2., 3., 4., 5., 6., 7., 8., 9.5, 1, 2, 3, 4, -5);
            }"""
        self.assertEqual(self.link_and_run(ours, ""),
                         "1 none\n0.5 -2 1 2 3 4 5 6 7 8 9.5 1 2 3 4 -5\n0 checked\n")

    def test_frames_and_symbols(self):
        ours = CHECK + """
            extern __thread int their_local;
            extern int their_global;
            __thread int our_local = 3;
            static int ours[4] = {1, 2, 3, 4};
            int is_aligned(void *p, int n), *their_address(void), frame_is_aligned(long, ...);
            int bump(void) { return ++our_local + their_local; }
            int in_new_thread(int (*)(void));
            void test(void) {
              _Alignas(128) char wide[5];
              volatile char large[1 << 20];
              large[0] = 1, large[sizeof large - 1] = 2;
              CHECK(is_aligned(wide, 128) && large[0] + large[sizeof large - 1] == 3);
              CHECK(frame_is_aligned(1) && frame_is_aligned(1, 2, 3, 4, 5, 6, 7));
              CHECK(&their_global == their_address() && ours[their_global] == ours[2]);
              their_local = 20;
              CHECK(bump() == 24 && in_new_thread(bump) == 14 && bump() == 25);
            }"""
        theirs = """
            #include <pthread.h>
            __thread int their_local = 10;
            int their_global = 2;
            int *their_address(void) { return &their_global; }
            int is_aligned(void *p, int n) { return (long)p % n == 0; }
            int frame_is_aligned(long first, ...) {
              return is_aligned(__builtin_frame_address(0), _Alignof(long double));
            }
            static void *start(void *f) { return (void *)(long)((int (*)(void))f)(); }
            int in_new_thread(int (*f)(void)) {
              pthread_t thread;
              void *result;
              pthread_create(&thread, 0, start, f);
              pthread_join(thread, &result);
              return (long)result;
            }"""
        self.assertEqual(self.link_and_run(ours, theirs), "4 checked\n")

    def test_what_only_clif_can_say(self):
        # GCC's side declares these as wide as the platform extends them, to see the extension.
        ours = """
            function %narrow(i32) -> i8 sext {
                fn0 = %widths(i8 sext, i8 uext, i16 sext, i16 uext, i8, i8, i8, i8, i8 sext)
            block0(v0: i32):
                v1 = ireduce.i8 v0
                v2 = ireduce.i16 v0
                call fn0(v1, v1, v2, v2, v1, v1, v1, v1, v1)
                return v1
            }
            function %relay(i64) -> i8, i64, f32, i16, f64, i128 {
                fn0 = %many(i64) -> i8, i64, f32, i16, f64, i128
            block0(v0: i64):
                v1, v2, v3, v4, v5, v6 = call fn0(v0)
                return v1, v2, v3, v4, v5, v6
            }
            function %twice(i64, i128, i64, i64, i64, i64, i128, i128) -> i128 {
                fn0 = %sum(i64, i128, i64, i64, i64, i64, i128, i128) -> i128
            block0(v0: i64, v1: i128, v2: i64, v3: i64, v4: i64, v5: i64, v6: i128, v7: i128):
                v8 = call fn0(v0, v7, v2, v3, v4, v5, v1, v6)
                v9 = iadd v8, v8
                return v9
            }"""
        theirs = CHECK + f"typedef {'int' if ISA in ('x86_64', 'aarch64') else 'long'} whole;" + """
            typedef __int128 wide;
            whole narrow(int);
            void widths(whole a, whole b, whole c, whole d, char e, char f, char g, char h,
                        whole i) {
              CHECK(a == -0x7f && b == 0x81 && c == -0x7d7f && d == 0x8281 && i == a);
            }
            struct many { char a; long b; float c; short d; double e; wide f; } relay(long);
            struct many many(long x) { return (struct many){1, x, 3, 4, 5, (wide)6 << 64 | 7}; }
            struct many *relay_by_pointer(struct many *, long) __asm__("relay");
            wide twice(long, wide, long, long, long, long, wide, wide);
            wide sum(long a, wide b, long c, long d, long e, long f, wide g, wide h) {
              return a + f + b + 2 * g + 4 * h;
            }
            void test(void) {
              const wide unit = (wide)1 << 64;
              CHECK(narrow(0x12348281) == -0x7f);
              struct many m = relay(-2);
              CHECK(m.a == 1 && m.b == -2 && m.c == 3 && m.d == 4 && m.e == 5 &&
                    m.f == 6 * unit + 7);
              CHECK(twice(1, unit + 10, 0, 0, 0, 2, 100 * unit, 1000) == 804 * unit + 2046);
            #ifdef __x86_64__
              CHECK(relay_by_pointer(&m, 7) == &m && m.b == 7);
            #endif
            }"""
        self.assertEqual(self.link_and_run(ours, theirs, "clif"),
                         f"{5 if ISA == 'x86_64' else 4} checked\n")


if __name__ == "__main__":
    unittest.main()
