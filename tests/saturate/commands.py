"""`skerry saturate` and `skerry prove` as commands: options, outputs, and wrong input."""

import json
import shutil
import unittest

from harness import SKERRY, SOURCE, ScratchCase, run
from workloads import COUNTS, EXAMPLES, prove, saturate, sums

KERNELS = EXAMPLES / "kernels.rules"
EMBEDDED = SOURCE / "tests/saturate/embedded.rules"

# Helpers, records, a multi constructor, swapped immediates and negative literals.
FEATURES = """(import clif)
(type Split (enum None (Some (count u8) (rest Value))))
(decl pure partial parts (Value) Split)
(rule (parts (bnot _ x)) (Split.Some 1 x))
(decl multi sides (Value Value) Value)
(rule (sides a _) a)
(rule (sides _ b) b)
(rule twice (simplify (bnot _ y)) (if-let (Split.Some 1 x) (parts y)) x)
(rule both (simplify (band ty x (bor _ x y))) (band ty x (sides x (bor ty y x))))
(rule minus (simplify (imul ty x (iconst _ -1))) (ineg ty x))
(rule below (simplify (icmp ty (IntCC.UnsignedLessThan) _ (iconst _ 0))) (iconst ty 0))
(rule wide (simplify (uextend ty (uextend _ x))) (uextend ty x))
"""


class Options(ScratchCase):
    def test_each_feature_of_the_language_runs(self) -> None:
        rules = self.write("a.rules", FEATURES)
        for term, expected in (
                ("(bnot $I8 (bnot _ é))", "é"),
                ("(band $I8 (bor _ b a) a)", "(band $I8 a a)"),
                ("(imul _ (iconst $I16 0xffff) x)", "(ineg $I16 x)"),
                ("(icmp $I8 (IntCC.UnsignedGreaterThan) (iconst $I64 0) x)", "(iconst $I8 0)"),
                ("(uextend $I64 (uextend $I32 (typed $I8 x)))", "(uextend $I64 (typed $I8 x))")):
            self.assertEqual(saturate(rules, "--term", term)["term"], expected)
            prove(rules, "--term", term, "--term", expected)

    def test_facts_belong_to_classes(self) -> None:
        term = "(band (band (pick c (lit 3) (lit 3)) y) (lit 15))"
        self.assertEqual(saturate(EMBEDDED, "--term", term)["term"], "(band (lit 3) y)")

    def test_only_equalities_are_used(self) -> None:
        done = run(SKERRY, "saturate", EMBEDDED, "--term", "(anything)", "--json")
        self.assertEqual(json.loads(done.stdout)["nodes"], 1)
        self.assertIn("neither an axiom nor proved an equality: refinement", done.stderr)
        proof = self.write("a.rules", "(proof p (from (anything)) (by refinement (lit 7)))")
        self.assertIn("is no equality", run(SKERRY, "prove", EMBEDDED, proof, status=1).stderr)

    def test_the_gate_comes_first(self) -> None:
        for rule in ("(rule (simplify (add a _)) a)", "(axiom (simplify (add a _)) a)",
                     "(rule (simplify (mul (mul a a) b)) <=> (mul a b))"):
            rules = self.write("a.rules", rule)
            done = run(SKERRY, "saturate", COUNTS, rules, "--term", "(add x y)", status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn("is refuted", done.stderr)

    def test_limits(self) -> None:
        for option, value, stop in (("--nodes", 1000, "node limit"),
                                    ("--memory", 2, "memory limit"),
                                    ("--seconds", 1, "time limit"),
                                    ("--iterations", 0, "iteration limit")):
            result = saturate(*sums(14).arguments(), option, value)
            self.assertEqual((result["stop"], result["tree_cost"]), (stop, 27))

    def test_progress(self) -> None:
        shown = run(SKERRY, "saturate", *sums(3).arguments(), "--progress").stderr
        self.assertRegex(shown, r"iteration 2: \d+ nodes, 7 classes")

    def test_sketches(self) -> None:
        term = "(mul $I32 (add _ x y) (lit _ -4))"
        for sketch, cost in (("?", 14), ("(add _ ? ?)", 23),
                             ("(contains (mul $I32 (lit _ -4) y))", 23),
                             ("(or (add ? ? ?) (mul _ ? (add _ y x)))", 14),
                             ("(typed $I32 (mul _ (lit _ ?) ?))", 14)):
            result = saturate(KERNELS, "--term", term, "--sketch", sketch)
            self.assertEqual(result["tree_cost"], cost)
        for sketch in ("(contains z)", "(mul $I64 ? ?)", "(contains (lit _ 4))", "(typed $I64 ?)"):
            result = saturate(KERNELS, "--term", term, "--sketch", "?", "--sketch", sketch,
                              status=1)
            self.assertEqual([stage["stop"] for stage in result["stages"]],
                             ["reached", "saturated"])
            self.assertIsNone(result["term"])

    def test_graphs_can_be_read(self) -> None:
        graph, dot = self.scratch / "g.json", self.scratch / "g.dot"
        saturate(KERNELS, "--term", "perceptron", "--egraph", graph, "--dot", dot)
        extracted = json.loads(run(SKERRY, "extract", graph, "--method", "tree", "--json").stdout)
        self.assertEqual(extracted["tree_cost"], 44_140)
        prove(EXAMPLES / "groups.rules", "--term", "(mul (one) é)", "--term", "é",
              "--egraph", graph, "--dot", dot)
        self.assertEqual(len(set(json.loads(graph.read_text())["root_eclasses"])), 1)
        if shutil.which("dot"):
            self.assertIn(">é<", run("dot", "-Tsvg", dot).stdout)

    def test_a_term_too_large_to_write_is_not_written(self) -> None:
        rules = self.write("a.rules", "(term t0 (typed $N x))" + "".join(
            f"(term t{i + 1} (add t{i} t{i}))" for i in range(60)))
        result = saturate(COUNTS, rules, "--term", "t60", "--rules", "distribute")
        self.assertEqual((result["nodes"], result["dag_cost"]), (61, 61))
        self.assertIn("a term of", result["term"])


class Mistakes(ScratchCase):
    def test_terms(self) -> None:
        for term, message in (
                ("", "--term:1:1: error: expected a term"), ("(add $I32 x", "never closed"),
                ("x y", "--term:1:3: error: the term has ended"), (")", "closes nothing"),
                ("(ad $I32 x y)", "did you mean 'add'"), ("(add $I32 x)", "takes 3 arguments"),
                ("(add _ x y)", "nothing here says what type 'x' has"), ("3", "expected a term"),
                ("(add $I8 x y)", "does not exist at"), ("(add x y z)", "expected a type"),
                ("(lit $I32 0x100000000)", "does not fit"), ("(lit $I32 x)", "expected a number"),
                ("(lit _ 1)", "nothing here says what type"), ("(truth 1)", "expected bool"),
                ("(add $I32 ? x)", "is a sketch, not a term"), ("(" * 3000, "nesting is deeper"),
                ("(choose $I32 x x x)", "--term:1:16: error: expected $I32, but this is $Bool"),
                ("(product (matrix 2 3 A) (matrix 2 3 B))", "shapes do not agree"),
                ("(sum (matrix 2 3 A) (matrix 3 2 B))", "shapes do not agree"),
                ("(transpose A)", "not given by 'matrix'")):
            done = run(SKERRY, "saturate", KERNELS, "--term", term, status=1)
            self.assertIn(message, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_effects_requirements_and_externs(self) -> None:
        rules = self.write("a.rules", """(import clif)
            (op odd ((k (imm u8))) $I8 (requires (= (extract 0 0 k) #b1)) (means k))
            (decl pure host (Value) Value) (extern constructor host host)
            (axiom (simplify (bnot _ x)) (host x))""")
        for term, message in (("(sdiv $I8 x y)", "no effects"), ("(odd 2)", "requires"),
                              ("(bnot $I8 (odd 3))", "only generated C++ can run it")):
            self.assertIn(message, run(SKERRY, "saturate", rules, "--term", term, status=1).stderr)

    def test_forms(self) -> None:
        for form, message in (
                ("(ruleset s associat)", "did you mean 'associate'"), ("(ruleset s)", "expected"),
                ("(ruleset s associate) (ruleset s associate)", "defined twice"),
                ("(term t (one)) (sketch t ?)", "defined twice"), ("(term t one)", "write (one)"),
                ("(term t (inv t))", "used before"),
                ("(term a (inv b)) (term b (one))", "used before"),
                ("(goal g (from (one)))", "a goal is"), ("(goal g (reach ?))", "a goal is"),
                ("(goal g (from (one)) (cost inv) (reach ?))", "no pure term"),
                ("(theorem t (equal (one)))", "a theorem is"), ("(sketch s (or))", "at least 1"),
                ("(theorem t (rules 3) (equal a (one)))", "expected the name"),
                ("(proof p (by a b))", "a proof is"), ("(approximate $H \"why\")", "unknown type"),
                ("(approximate $G 3)", "reason"), ("(reject inv \"why\")", "no pure term"),
                ("(axiom (simplify (inv a)) => a)", "expected '<=>'"),
                ("(axiom (simplify (mul a b)) <=> (inv a))", "unknown variable 'b'"),
                ("(axiom (simplify b @ (inv a)) <=> b)", "cannot have")):
            rules = self.write("a.rules", f"(import groups)\n{form}\n")
            shown = run(SKERRY, "check", rules, status=1).stderr
            self.assertRegex(shown, r"a\.rules:2:\d+: error")
            self.assertIn(message, shown)

    def test_usage(self) -> None:
        for words, message in (
                (["saturate"], "needs one --term"), (["prove"], "state no theorem"),
                (["prove", "--term", "n"], "at least twice"),
                (["prove", "--theorem", "t"], "no theorem 't'"),
                (["saturate", "--goal", "g"], "no goal 'g'"),
                (["saturate", "--term", "n", "--nodes", "0"], "needs a number"),
                (["saturate", "--term", "n", "--method", "best"], "tree, dag or exact"),
                (["saturate", "--term", "n", "--dot", self.scratch / "a.rules"],
                 "not be overwritten"),
                (["saturate", "--term", "n", "--egraph", self.scratch / "no" / "g"], "no/g")):
            copy = self.write("a.rules", KERNELS.read_text())
            self.assertIn(message, run(SKERRY, words[0], copy, *words[1:], status=2).stderr)


unittest.main()
