"""`skerry-rise`: the matrix-product goals, the tests of its rules, its C, and bad files."""

import ctypes
import json
import re
import unittest
from pathlib import Path

from harness import BUILD, SKERRY, SOURCE, ScratchCase, run
from kernels import CC, GOALS, MATMUL, SKERRY_RISE, compare, emit

LAWS = Path(__file__).with_name("laws.rise")
GIVEN = ("(lam (f (fn f32 f32 f32)) (lam (x (array m (array n f32))) "
         "(lam (z f32) (lam (w f32) {}))))")


class Products(ScratchCase):
    def test_each_goal_is_reached_with_few_guides_in_little_memory(self) -> None:
        done = run("time", "-f", "%M", SKERRY_RISE, "search", MATMUL)
        *stages, kilobytes = done.stderr.splitlines()
        self.assertLess(int(kilobytes), 500_000)
        for goal in GOALS:
            self.assertIn(sum(line.startswith(goal + ":") for line in stages), (1, 2, 3, 4))
        # What it prints can be read again, and is the same program.
        again = self.write("again.rise", done.stdout)
        self.assertEqual(run(SKERRY_RISE, "search", again).stdout, done.stdout)

    def test_the_c_gives_the_plain_product(self) -> None:
        sizes = {"m": 64, "n": 96, "k": 52}
        kernels = {goal: emit(goal, sizes) for goal in GOALS}
        self.assertEqual(kernels["parallel"].count("omp parallel for"), 2)
        self.assertIn("GCC unroll 4", kernels["cache-blocks"])
        self.assertIn("omp simd", kernels["vectorization"])
        kernels["planted"] = kernels["blocking"].replace("< 13;", "< 12;")
        timings = compare(kernels, sizes, self.scratch, ["-O1", "-fsanitize=address,undefined"])
        self.assertEqual([name for name, timing in timings.items() if timing.wrong], ["planted"])

    def test_a_goal_that_is_not_reached_says_why(self) -> None:
        text = MATMUL.read_text() + "(goal bare product (stage none () _) rows_inside)"
        self.assertRegex(run(SKERRY_RISE, "search", self.write("bare.rise", text), "--goal", "bare",
                             status=1).stderr, r"bare.rise:\d+:\d+: error: .*sketch: saturated")
        self.assertIn("node limit", run(SKERRY_RISE, "search", MATMUL, "--goal", "blocking",
                                        "--nodes", 500, status=1).stderr)
        self.assertIn("--max-size", run(SKERRY_RISE, "search", MATMUL, "--goal", "blocking",
                                        "--max-size", 50, status=1).stderr)

    def test_sizes_must_divide(self) -> None:
        out = self.scratch / "out.c"
        done = run(SKERRY_RISE, "emit", MATMUL, "--goal", "blocking", "--size=m=33", "--size=n=32",
                   "--size=k=4", "-o", out, status=1)
        self.assertIn("the length (/ m 32) is not a whole number", done.stderr)
        self.assertFalse(out.exists())


class Rules(ScratchCase):
    def test_every_rule_is_assumed_and_tested(self) -> None:
        rules = SOURCE / "rules" / "rise" / "rise.rules"
        report = json.loads(run(SKERRY, "verify", rules, "--json").stdout)
        states = [rule["state"] for rule in report["rules"] if not rule["helper"]]
        self.assertEqual(set(states), {"assumed"})
        self.assertIn(f"{len(states)} assumed rules: {len(states)} tested, 0 not",
                      run(SKERRY_RISE, "test", LAWS).stdout)

    def test_the_uses_that_the_product_makes(self) -> None:
        self.assertIn("parallel: the result agrees",
                      run(SKERRY_RISE, "test", MATMUL, "--goal", "parallel", "--samples", 2).stdout)

    def test_side_conditions(self) -> None:
        sums = "(map (lam p (add (fst p) (fold {} 0 (snd p)))) (zip (map (fold f z) x) x))"
        for rule, body, sketch in [
                ("lift_partial_sum", sums.format("f"), "unzip"),
                ("lift_partial_sum", sums.format("(lam a (lam y (add a (f a y))))"), "unzip"),
                ("lift_partial_sum", sums.format("(lam a (lam y (add a (f y (fst p)))))"), "unzip"),
                ("blocked_reduce", "(map (reduce add z) x)", "fold"),
                ("fold_map_fission", "(map (fold (lam a (lam y (f a (f y a)))) z) x)",
                 "(fold _ _ (map _ _))"),
                ("vectorize vectorize_map", "(map (lam y (add y z)) (join x))",
                 "(as_scalar (map _ _))")]:
            path = self.write("goal.rise", f"(goal g {GIVEN.format(body)} "
                                           f"(stage s ({rule}) (contains {sketch})))")
            self.assertIn("saturated", run(SKERRY_RISE, "test", path, status=1).stderr)

    def test_planted_rules_are_caught(self) -> None:
        for rule, body, message in [
                ("swapped", "(map (f z) (map (f w) (join x)))", "on random arrays"),
                ("captured", "(map (f z) (map (add z) (join x)))", "on random arrays"),
                ("unguarded", "(add z (fold f 0 (join x)))", "on random arrays"),
                ("misshapen", "(transpose x)", "its right side is ill typed")]:
            path = self.write("goal.rise", f"(goal g {GIVEN.format(body)} (stage s {rule} zip))")
            self.assertRegex(run(BUILD / "tests" / "rise_planted", "test", path, status=1).stderr,
                             f"planted.rules:\\d+:1: error: the rule '{rule}' is wrong: {message}")


class OtherPrograms(ScratchCase):
    def test_c_against_python(self) -> None:
        rows = [[float(6 * i + j) for j in range(6)] for i in range(4)]
        flat = sum(rows, [])
        columns = sum(map(list, zip(*rows)), [])
        for i, (body, expected) in enumerate([
                ("x", flat),
                ("(split 3 (join (transpose x)))", columns),
                ("(split 8 (join (transpose (map (map (add 1)) x))))", [x + 1 for x in columns]),
                ("(reduce add 0 (join x))", [sum(flat)]),
                ("(map (lam p (mul (fst p) (snd p))) (to_mem (zip (join x) (join (transpose x)))))",
                 [a * b for a, b in zip(flat, columns)]),
                ("(map (lam r (to_mem (map (add (reduce add 0 r)) r))) x)",
                 [x + sum(row) for row in rows for x in row]),
                ("(as_scalar (map (lam v (mul v 2)) (as_vector 8 (join (transpose x)))))",
                 [2 * x for x in columns]),
                # A step that would be wrong in place.
                ("(fold (lam a (lam r (transpose a))) (split 2 (map (reduce add 0) x))"
                 " (split 8 (join x)))", [sum(rows[i]) for i in (0, 2, 1, 3)])]):
            with self.subTest(body):
                path = self.write("goal.rise", f"(goal g (lam (x (array 4 (array 6 f32))) {body}))")
                library = self.scratch / f"kernel{i}.so"
                source = self.write("kernel.c", emit("g", {}, path))
                run(CC, "-shared", "-fPIC", source, "-o", library)
                out = (ctypes.c_float * len(expected))()
                ctypes.CDLL(library).kernel(out, (ctypes.c_float * 24)(*flat))
                self.assertEqual(list(out), expected)

    def test_bad_files(self) -> None:
        doubling = "".join(f"(define a{i + 1} (add a{i} a{i}))" for i in range(12))
        # ¶ marks the place of the error.
        for text, message in [
                ("¶", "there is no goal"),
                ("¶(gaol g 1)", "expected (define"),
                ("(goal g (lam (x f32) (¶tranpose x)))", "did you mean 'transpose'"),
                ("(goal g (lam (x f32) (transpose ¶x)))", "(array _ (array _ _)), found f32"),
                ("(goal g (lam (x (array 6 f32)) (¶split 4 x)))", "does not divide"),
                ("(goal g (lam (x (array 6 f32)) (split ¶0 x)))", "expected a whole number"),
                ("(goal g (lam (x (array 6 f32)) (¶add x x)))", "expected f32 or a vector"),
                ("(goal g (lam x ¶x))", "nothing decides the type"),
                ("(goal g (lam x (x ¶x)))", "expected"),
                ("(goal g (lam (x ¶(array n)) x))", "expected a type"),
                ("(goal g (lam (x f32) x) (stage s (¶stor) _))", "did you mean 'store'"),
                ("(goal g (lam (x f32) x) (stage s () (typed (array ¶q _) _)))", "size 'q'"),
                ("(define (f a) a) (goal g (¶f 1 2))", "expected (f a)"),
                ("(define a 1) (define ¶a 2)", "defined twice"),
                ("¶(goal g (lam (f (fn f32 f32)) (f 1)))", "cannot be written as C"),
                ("\ufeff;; é\r\n(goal\tg\r\n ¶())", "this list is empty")]:
            with self.subTest(text):
                path = self.write("bad.rise", text.replace("¶", ""))
                before = text[:text.index("¶")].split("\n")
                self.assertRegex(run(SKERRY_RISE, "emit", path, status=1).stderr,
                                 f"bad.rise:{len(before)}:{len(before[-1]) + 1}: error: .*"
                                 + re.escape(message))
        path = self.write("large.rise", f"(define a0 1) {doubling} (goal g (add a12 a12))")
        self.assertIn("20000 parts", run(SKERRY_RISE, "search", path, status=1).stderr)

    def test_wrong_usage(self) -> None:
        for words in (["search"], ["emit", MATMUL], ["search", MATMUL, "--goal", "none"],
                      ["emit", MATMUL, "--goal", "baseline"], ["search", MATMUL, "--nodes", "0"],
                      ["emit", MATMUL, "--goal", "baseline", "--size", "q=1"]):
            run(SKERRY_RISE, *words, status=2)


if __name__ == "__main__":
    unittest.main()
