"""What skerry-cc shows of the ægraph, and what C's types and globals tell its alias analysis."""

import re
import shutil
import unittest

from harness import SKERRY_CC, ScratchCase, run

CLIF = """function %"a\\22b"(i32, i64) -> i32 {
block0(v0: i32, v1: i64):
    v2 = imul_imm v0, 8
    store notrap v2, v1
    v3 = load.i32 notrap v1
    v4 = udiv_imm v3, 2
    v5 = iadd_imm v4, 0
    return v5
}
"""


class Insight(ScratchCase):
    def opt(self, *options: object, status: int = 0):
        return run(SKERRY_CC, "opt", *options, self.write("a.clif", CLIF), status=status)

    def test_trace_and_statistics_agree(self) -> None:
        trace = self.opt("--trace")
        self.assertEqual(trace.stdout, self.opt().stdout)
        lines = trace.stderr.splitlines()
        self.assertEqual([int(line.split()[0]) for line in lines], list(range(1, len(lines) + 1)))
        self.assertRegex(trace.stderr,
                         r"\(\S+\.rules:\d+\): \(imul.i32 n0 \(iconst.i32 8\)\) => \(ishl")
        report = self.opt("--stats").stderr
        for phase in ("aegraph", "build", "extract", "elaborate", "fold"):
            self.assertRegex(report, rf"\d ms +{phase}\n")
        self.assertIn(f"rewrites: {len(lines)},", report)
        firings = re.findall(r"^ +(\d+)  (\S+)$", report, re.M)
        self.assertEqual(sorted(name for count, name in firings for _ in range(int(count))),
                         sorted(line.split()[2].rstrip(":") for line in lines))

    def test_fuel_stops_after_each_rewrite(self) -> None:
        lines = self.opt("--trace").stderr.splitlines()
        forwarding = next(i for i, line in enumerate(lines) if "redundant_load" in line)
        for fuel in range(len(lines) + 1):
            done = self.opt("--trace", "--fuel", fuel)
            self.assertEqual(done.stderr.splitlines(), lines[:fuel])
            self.assertEqual("= load" in done.stdout, fuel <= forwarding)
        self.assertIn("imul", self.opt("--fuel=0").stdout)

    def test_wrong_usage(self) -> None:
        for fuel in ("-1", "x", "1x", "9" * 30):
            self.assertIn("needs a number", self.opt(f"--fuel={fuel}", status=2).stderr)
        self.assertIn("cfg or aegraph", self.opt("--dot=tree", status=2).stderr)
        self.assertIn("-O0", self.opt("--trace", "-O0", status=2).stderr)

    def test_drawings(self) -> None:
        self.assertIn("block0 [label=", self.opt("--dot").stdout)
        self.assertEqual(self.opt("--dot").stdout, self.opt("--dot=cfg").stdout)
        drawing = self.opt("--dot=aegraph").stdout
        self.assertRegex(drawing, r"(?s)imul.i32.*ishl.i32.*best n\d+")
        if shutil.which("dot"):
            self.assertIn("imul.i32", run("dot", "-Tsvg", input=drawing).stdout)


class PromisesOfC(ScratchCase):
    def is_reloaded(self, declarations: str, read: str, write: str) -> bool:
        source = self.write("a.c", f"""
            struct In {{ int x, y; }}; struct Out {{ long n; struct In in; }};
            union Both {{ int i; float f; }}; void g(void);
            {declarations}
            int f(struct Out *o, struct In *s, union Both *u, union Both *v, int *i, float *r,
                  unsigned *n, char *c) {{
              int before = {read}; {write}; return before - {read};
            }}""")
        return "= load" in run(SKERRY_CC, "opt", "--strict", source).stdout

    def test_types(self) -> None:
        for read, write in (("*i", "*r = 1"), ("s->x", "o->in.y = 1"), ("s->x", "o->n = 1")):
            self.assertFalse(self.is_reloaded("", read, write), (read, write))
        for read, write in (("*i", "*n = 1"), ("*i", "*c = 1"), ("s->y", "o->in.y = 1"),
                            ("s->y", "*i = 1"), ("u->i", "v->f = 1"), ("s->y", "o->in = *s; g()")):
            self.assertTrue(self.is_reloaded("", read, write), (read, write))

    def test_globals(self) -> None:
        self.assertFalse(self.is_reloaded("int a, b[9];", "a", "b[(long)c] = 1"))
        self.assertFalse(self.is_reloaded("extern const int a[];", "a[(long)c]", "g()"))
        self.assertTrue(self.is_reloaded('int a; extern int b __attribute__((alias("a")));', "a",
                                         "b = 1"))


unittest.main()
