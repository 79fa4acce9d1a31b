"""skerry-cc's options for control flow, and real programs with the checker after every edit."""

import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from harness import SKERRY_CC, SOURCE, ScratchCase, run

LOOP = """function %"a \\22loop\\22 & \\5c more"(i32) -> i32 {
block0(v0: i32):
    brif v0, block1(v0), block2(v0)
block1(v1: i32):
    v2 = iconst.i32 1
    v3 = isub v1, v2
    brif v3, block1(v3), block2(v1)
block2(v4: i32):
    return v4
}
"""

# A cycle with two ways in, each of which decides its branch.
TANGLE = """function %tangle(i32, i64) -> i32 {
block0(v0: i32, v9: i64):
    v1 = iconst.i32 1
    v5 = load.i32 volatile v9
    brif v5, block2(v1), block1(v1)
block1(v2: i32):
    jump block2(v2)
block2(v3: i32):
    brif v3, block1(v0), block3
block3:
    v4 = load.i32 volatile v9
    brif v4, block1(v0), block4
block4:
    return v0
}
"""

CALLS = """
__attribute__((weak)) int weak(int x) { return x + 1; }
__attribute__((noinline)) static int apart(int x) { return x + 2; }
static int plain(int x) { return x + 3; }
#define LONG(x) %s
static int large(int x) { LONG(x) return x; }
static int once(int x) { LONG(x) return x; }
__attribute__((always_inline)) static inline int forced(int x) { LONG(x) return x; }
struct big { long words[4]; };
static long by_value(struct big copy) { return ++copy.words[0]; }
int caller(int x, struct big *p) {
  return weak(x) + apart(x) + plain(x) + large(x) + large(2) + once(x) + forced(x) + forced(3)
         + by_value(*p);
}
""" % ("x = x * x + 1; " * 40)


def edits(report):
    return int(re.search(r"control flow: (\d+) edits", report)[1])


class Options(ScratchCase):
    def opt(self, *words, **options):
        return run(SKERRY_CC, "opt", self.write("a.clif", LOOP), *words, **options)

    def test_passes_run_as_named(self):
        self.assertEqual(self.opt("--passes=canonicalize").stdout.count("\nblock"), 5)
        self.assertIn("isub", self.opt("--passes=canonicalize,tidy").stdout)
        self.assertEqual(self.opt("--passes=canonicalize,tidy").stdout.count("\nblock"), 3)
        self.assertNotIn("isub", self.opt("--passes", "aegraph").stdout)

    def test_threading_into_a_cycle_with_two_ways_in_ends(self):
        path = self.write("tangle.clif", TANGLE)
        shown = run(SKERRY_CC, "opt", path, "--passes=thread", "--check-cfg", timeout=60).stdout
        self.assertLess(shown.count("\nblock"), 50)

    def test_wrong_usage(self):
        for words, message in ((["--passes=fold,unrol"], "no pass 'unrol'; the passes are aegraph"),
                               (["--passes=fold,"], "no pass ''"),
                               (["--passes", ""], "no pass is named"),
                               (["--passes=fold", "-O0"], "-O0 turns off"),
                               (["--check-cfg", "-O0"], "-O0 turns off")):
            with self.subTest(words):
                self.assertIn(message, self.opt(*words, status=2).stderr)

    def test_dot_shows_loops_and_dominators(self):
        text = self.opt("--dot", "-O0").stdout
        self.assertRegex(text,
                         r'subgraph cluster_1 \{\nlabel="loop of block1"\nblock1 \[.*isub.*\n\}')
        self.assertEqual(re.findall(r"(\d) -> block(\d) \[style=dashed", text),
                         [("0", "1"), ("0", "2")])
        self.assertEqual(re.findall(r"(\d) -> block(\d)\n", text),
                         [("0", "1"), ("0", "2"), ("1", "1"), ("1", "2")])
        self.assertRegex(text, r'^digraph \{\nlabel="([^"\\]|\\.)*"\n')

    @unittest.skipUnless(shutil.which("dot"), "Graphviz is not installed")
    def test_graphviz_reads_the_drawing(self):
        drawing = run("dot", "-Tsvg", input=self.opt("--dot").stdout)
        self.assertEqual(drawing.stderr, "")
        self.assertIn(r">%&quot;a\20\22loop\22\20\26\20\5c\20more&quot;<", drawing.stdout)

    def test_only_calls_that_may_be_inlined_are(self):
        text = run(SKERRY_CC, "opt", self.write("a.c", CALLS)).stdout
        caller = text.split("function %caller")[1].split("\n}")[0]
        names = dict(re.findall(r"(fn\d+) = .*?%(\w+)", caller))
        self.assertEqual([names[callee] for callee in re.findall(r"call (fn\d+)", caller)],
                         ["weak", "apart", "large", "large", "by_value"])
        self.assertEqual(sorted(re.findall(r"function %(\w+)", text)),
                         ["apart", "by_value", "caller", "large", "weak"])

    def test_a_function_stays_while_anything_refers_to_it(self):
        source = self.write("a.c", """
            static int for_data(void) { return 1; }
            static int for_llvm(void) { return 2; }
            static int for_address(void) { return 3; }
            static int for_nobody(void) { return 4; }
            int (*volatile pointer)(void) = for_data;
            int variadic(int x, ...) { return for_llvm(); }
            int main(void) {
              int sum = for_data() + for_llvm() + for_address() + for_nobody() + pointer();
              pointer = for_address;
              return sum + pointer() + variadic(0) - 16;
            }""")
        self.assertIn("1 functions dropped", run(SKERRY_CC, "run", source, "--stats").stderr)


class Checked(ScratchCase):
    """tests/cc runs these files with the same passes. Checking must change nothing."""

    def check(self, path):
        checked = run(SKERRY_CC, "opt", path, "--check-cfg", "--stats")
        self.assertTrue(checked.stdout == run(SKERRY_CC, "opt", path).stdout, path)
        return edits(checked.stderr)

    def test_c_programs(self):
        sources = [*SOURCE.glob("tests/cc/programs/*"), *SOURCE.glob("tests/cc/libraries/*.c")]
        total = sum(map(self.check, sources))
        print(f"{total} edits of {len(sources)} programs", file=sys.stderr)
        self.assertGreater(total, 3000)

    def test_clif_files(self):
        folder = Path(os.environ.get("SKERRY_TEST_DATA") or "/nowhere") / "clif"
        if not folder.is_dir():
            self.skipTest("SKERRY_TEST_DATA is not set")
        paths = [path for name in ("scalar", "i128", "egraph")
                 for path in (folder / name).glob("*.clif")]
        total = sum(map(self.check, paths))
        print(f"{total} edits of {len(paths)} CLIF files", file=sys.stderr)
        self.assertGreater(total, 30)


unittest.main()
