"""Calls between our code and GCC's, in both directions."""

import random
import unittest

from harness import SKERRY_CC, ScratchCase, run

SCALARS = ["signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
           "float", "double", "_Bool"]
STRUCTS = [["int", "int"], ["long", "double"], ["double", "float"], ["long", "long"],
           ["long"] * 3, ["signed char"] * 19, ["short"] * 11, ["double"] * 20,
           ["signed char"] * 133]
SIGNATURES = 60


def generated_calls():
    """A header, callees that check their arguments, and a caller that checks their results."""
    generator = random.Random(2)
    header = ["void check(int holds, int line);", "#define CHECK(c) check(c, __LINE__)"]
    fields = {}
    for i, types in enumerate(STRUCTS):
        fields[f"struct s{i}"] = types
        header.append(f"struct s{i} {{ {' '.join(f'{t} f{j};' for j, t in enumerate(types))} }};")

    def value(ty):
        """Its text, and the text of each scalar in it by the path to that."""
        if ty not in fields:
            text = f"({ty}){generator.getrandbits(64)}ul"
            return text, {"": text}
        parts = {f".f{j}": value(field)[0] for j, field in enumerate(fields[ty])}
        return f"({ty}){{{', '.join(parts.values())}}}", parts

    def checks(name, parts):
        return f"CHECK({' & '.join(f'({name}{path} == {text})' for path, text in parts.items())});"

    callees, calls = [], []
    for i in range(SIGNATURES):
        result, *types = [generator.choice(list(fields) if generator.random() < 0.2 else SCALARS)
                          for _ in range(1 + generator.choice([1, 3, 8, 14, 40]))]
        head = f"{result} f{i}({', '.join(f'{ty} a{j}' for j, ty in enumerate(types))})"
        header.append(f"{head};")
        returned, *arguments = [value(ty) for ty in [result, *types]]
        callees += [f"{head} {{",
                    *(checks(f"a{j}", parts) for j, (_, parts) in enumerate(arguments)),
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
    def link_and_run(self, ours, theirs, suffix="c"):
        """Returns what the program printed, which is the same at each level."""
        objects = []
        for name, text in (("main", MAIN), ("theirs", theirs)):
            objects.append(self.scratch / f"{name}.o")
            run("gcc", "-O1", "-c", self.write(f"{name}.c", text), "-o", objects[-1])
        printed = set()
        for level in ("-O0", "-O2"):
            run(SKERRY_CC, "compile", self.write(f"ours.{suffix}", ours), level, "--strict",
                "-o", self.scratch / "ours.o")
            run("gcc", *objects, self.scratch / "ours.o", "-pthread",
                "-o", self.scratch / "program")
            printed.add(run(self.scratch / "program").stdout)
        self.assertEqual(len(printed), 1)
        return printed.pop()

    def test_generated_signatures(self):
        callees, caller = generated_calls()
        count = callees.count("CHECK((") + caller.count("CHECK((")
        self.assertEqual(self.link_and_run(callees, caller), f"{count} checked\n")
        self.assertEqual(self.link_and_run(caller, callees), f"{count} checked\n")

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
              return is_aligned(__builtin_frame_address(0), 16);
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

    def test_extensions_and_many_results(self):
        # GCC never relies on an extension, so its side declares these as `int`.
        ours = """
            function %narrow(i32) -> i8 sext, i16 uext {
                fn0 = %widths(i8 sext, i8 uext, i16 sext, i16 uext, i8, i8, i8 sext)
            block0(v0: i32):
                v1 = ireduce.i8 v0
                v2 = ireduce.i16 v0
                call fn0(v1, v1, v2, v2, v1, v1, v1)
                return v1, v2
            }
            function %relay(i64) -> i8, i64, f32, i16, f64 {
                fn0 = %many(i64) -> i8, i64, f32, i16, f64
            block0(v0: i64):
                v1, v2, v3, v4, v5 = call fn0(v0)
                return v1, v2, v3, v4, v5
            }"""
        theirs = CHECK + """
            struct pair { long first, second; } narrow(int);
            void widths(int a, int b, int c, int d, char e, char f, int g) {
              CHECK(a == -0x7f && b == 0x81 && c == -0x7d7f && d == 0x8281 && g == a);
            }
            struct many { char a; long b; float c; short d; double e; } relay(long);
            struct many many(long x) { return (struct many){1, x, 3, 4, 5}; }
            struct many *relay_by_pointer(struct many *, long) __asm__("relay");
            void test(void) {
              struct pair p = narrow(0x12348281);
              CHECK((int)p.first == -0x7f && (int)p.second == 0x8281);
              struct many m = relay(-2);
              CHECK(m.a == 1 && m.b == -2 && m.c == 3 && m.d == 4 && m.e == 5);
              CHECK(relay_by_pointer(&m, 7) == &m && m.b == 7);
            }"""
        self.assertEqual(self.link_and_run(ours, theirs, "clif"), "4 checked\n")


if __name__ == "__main__":
    unittest.main()
