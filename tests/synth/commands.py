"""The commands of synthesis, as a user runs them. Whatever they write must pass the gate."""

import json
import re
import unittest
from pathlib import Path

from harness import SKERRY, SOURCE, ScratchCase, run
from synthesizing import (ARITH, BASIC, CLIF, COMB, PUZZLES, RISCV, SMT, instructions, lists_in,
                          number, parse, solve, superoptimize, synthesize)

# It has no rewrite term, a type whose model is Bool, and an operand whose type is inferred.
PLAIN = """
(ir T V O)
(irtype $B T Bool)
(irtype $N T (bv 3))
(class Any $B $N)
(op lit ((ty Any) (k (imm ty))) ty (cost 0) (means k))
(op both ((a $B) (b $B)) $B (means (and a b)))
(op plus ((a $N) (b $N)) $N (means (bvadd a b)))
(op same ((a ty) (b ty)) $B (infer (ty Any)) (means (= a b)))
"""


def squeezed(text: str) -> str:
    return re.sub(r"\s+", " ", text)


class Case(ScratchCase):
    def setUp(self) -> None:
        super().setUp()
        self.output = self.scratch / "found.rules"

    def checked(self, path: Path | None = None) -> str:
        """The rules that were written, once they are proved and their tests have passed."""
        path = path or self.output
        report = json.loads(run(SKERRY, "verify", path, "--json").stdout)
        self.assertEqual({rule["state"] for rule in report["rules"]}, {"proved"})
        run(SKERRY, "test", path)
        return squeezed(path.read_text())

    def generalised(self, term: str, *words: object, library: Path = CLIF) -> str:
        superoptimize(library, term, "--generalise", "--widest", 32, "-o", self.output, *words)
        return self.checked()


class Rewrites(Case):
    def test_a_library_of_ones_own(self) -> None:
        library = self.write("plain.rules", PLAIN)
        synthesize("rewrites", library, "--size", 2, "-o", self.output)
        self.assertIn("(simplify (plus x (lit $N 0))) x)", self.checked())
        report = synthesize("rewrites", library, "--size", 2, "--generalise", "-o", self.output)
        self.assertEqual(report["unproved"], 0)
        self.assertIn("(simplify (both x x)) x)", self.checked())

    def test_structs(self) -> None:
        synthesize("rewrites", SOURCE / "examples/query/sql.rules", "--size", 1, "-o", self.output)
        self.assertIn("(And _ (Boolean false))) (Boolean false))", self.checked())

    def test_refinement_retires_and_does_not_merge(self) -> None:
        words = ["rewrites", ARITH, "--size", 1, "--ops", "arith.subi,arith.divui", "--args", 1]
        report = synthesize(*words, "-o", self.output)
        self.assertGreater(report["sizes"][1]["retired"], 0)
        text = self.checked()
        self.assertIn("(arith.subi $arith.i4 x x)) (arith.constant $arith.i4 0))", text)
        self.assertIn("(arith.divui $arith.i4 x x)) (arith.constant $arith.i4 1))", text)
        # x - x is poison if x is, and so is another behaviour than 0.
        self.assertEqual(synthesize("rewrites", ARITH, "--size", 1, "--ops", "arith.xori",
                                    "--args", 1, "--constants", 0)["behaviours"], [4, 6])

    def test_the_solver_parts_what_samples_cannot(self) -> None:
        library = self.write("needle.rules", """(import core)
            (op lit ((ty Integer) (k (imm ty))) ty (means k))
            (op copy ((x $I32)) $I32 (means x))
            (op nearly ((x $I32)) $I32 (means (if (= x 0x12345678) 0 x)))""")
        report = synthesize("rewrites", library, "--size", 1, "--width", 32, "-o", self.output)
        self.assertEqual((report["exhaustive"], report["behaviours"]), (False, [3, 4]))
        text = self.checked()
        self.assertIn("(simplify (copy x))", text)
        self.assertNotIn("(simplify (nearly x))", text)

    def test_a_rule_of_one_width_stays_there(self) -> None:
        # Only at the narrowest width does this shift leave nothing.
        library = self.write("narrow.rules", """(import smt)
            (op high ((ty BitVector) (x ty)) ty (means (bvlshr x 4)))""")
        synthesize("rewrites", library, "--size", 2, "--args", 1, "--ops", "high,smt.bvneg",
                   "--generalise", "-o", self.output)
        text = self.checked()
        self.assertIn("(smt.simplify (high $BV4 _)) (smt.constant $BV4 0))", text)
        self.assertIn("(smt.simplify (smt.bvneg ty (smt.bvneg ty x))) x)", text)

    def test_what_the_library_derives_is_left_out(self) -> None:
        library = self.write("known.rules", """(import smt)
            (rule known (smt.simplify (smt.bvneg ty (smt.bvneg ty x))) x)""")
        for more in ([], ["--generalise"]):
            words = ["--size", 2, "--args", 1, "--ops", "smt.bvneg,smt.bvnot", *more]
            for source, is_there in ((SMT, True), (library, False)):
                text = squeezed(run(SKERRY, "synth", "rewrites", source, *words).stdout)
                self.assertEqual(bool(re.search(r"bvneg \S+ \(smt.bvneg \S+ x", text)), is_there)


class Superoptimizer(Case):
    def test_puzzles(self) -> None:
        for name, term in PUZZLES.items():
            report = solve(name)
            self.assertEqual((report["complete_size"], report["undecided"]), (4, 0), name)
            self.assertLessEqual(report["size"], 4, name)
            heads = {part[0] for part in lists_in(parse(report["term"])[0])}
            self.assertFalse(heads & {"select", "ctz", "clz", "uextend"}, name)
            # The gate proves it again, from the text.
            self.write("found.rules", f"(import clif)\n(rule (simplify {term}) {report['term']})"
                       .replace("(uextend $I64 x)", "(uextend $I64 (typed $I32 x))")
                       .replace("(uextend $I64 y)", "(uextend $I64 (typed $I32 y))"))
            self.checked()

    def test_it_says_when_nothing_is_cheaper(self) -> None:
        done = run(SKERRY, "superopt", CLIF, "--term", "(iadd $I32 x y)", "--size", 2)
        self.assertEqual(done.stdout, "nothing found; the term costs 3\n"
                                      "the search was complete up to size 2\n")

    def test_too_small_a_size(self) -> None:
        report = superoptimize(CLIF, PUZZLES["sign"], "--ops", BASIC, "--size", 3)
        self.assertEqual((report["term"], report["complete_size"]), (None, 3))

    def test_a_trap_stays(self) -> None:
        self.assertIsNone(superoptimize(CLIF, "(udiv $I8 x x)", "--size", 1)["term"])
        self.assertEqual(superoptimize(CLIF, f"(udiv $I32 n {number(8)})")["term"],
                         f"(ushr $I32 n {number(3)})")

    def test_poison_may_go_and_not_come(self) -> None:
        zero = "(arith.constant $arith.i8 0)"
        self.assertEqual(superoptimize(ARITH, "(arith.subi $arith.i8 x x)")["term"], zero)
        # `and` would let the poison of q through where p is false.
        choice = "(arith.select $arith.i1 p q (arith.constant $arith.i1 0))"
        report = superoptimize(ARITH, choice, "--without", "arith.select", "--size", 1)
        self.assertIsNone(report["term"])

    def test_constants_become_formulas(self) -> None:
        term = f"(iadd $I32 (imul $I32 (iadd $I32 x {number(3)}) {number(7)}) {number(100)})"
        text = self.generalised(term, "--size", 2)
        self.assertIn("(imul ty (iadd ty x (iconst ty a)) (iconst ty b)) (iconst ty c))", text)
        self.assertIn("(eval (bvadd (bvmul a b) c))", text)

    def test_guards_are_inferred(self) -> None:
        text = self.generalised(f"(imul $I32 x {number(8)})")
        self.assertIn("(= (popcnt k) 1)", text)
        self.assertIn("(eval (ctz k))", text)
        text = self.generalised(f"(band $I32 (bor $I32 x {number(0x50)}) {number(0x0c)})")
        self.assertIn("(= (bvand a b) 0)", text)


class Lowering(Case):
    def lower(self, *words: object) -> dict[str, dict[str, object]]:
        report = synthesize("lowering", *words, "-o", self.output)
        return {entry["operator"]: entry for entry in report["lowerings"]}

    def test_smt_to_arith(self) -> None:
        found = self.lower(SMT, ARITH, "--width", 8, "--only",
                           "smt.constant,smt.bvudiv,smt.bvashr,smt.bvnot,smt.implies,smt.bvslt")
        self.assertEqual({name: (entry["state"], entry["length"]) for name, entry in found.items()},
                         {"smt.constant": ("proved", 0), "smt.implies": ("proved", 1),
                          "smt.bvnot": ("proved", 1), "smt.bvashr": ("proved", 2),
                          "smt.bvudiv": ("proved", 4), "smt.bvslt": ("proved", 1)})
        self.assertIn("(lower (smt.constant $BV8 k)) (arith.constant $arith.i8 k))", self.checked())

    def test_smt_to_comb_at_every_width(self) -> None:
        found = self.lower(SMT, COMB, "--width", 8, "--generalise", "--size", 3, "--only",
                           "smt.constant,smt.eq,smt.bvudiv,smt.bvsdiv")
        self.assertEqual(found["smt.bvudiv"]["length"], 3)
        self.assertEqual((found["smt.bvsdiv"]["state"], found["smt.bvsdiv"]["complete_size"]),
                         ("none", 3))
        self.assertIn("(lower (smt.bvudiv _ x y))", self.checked())

    def test_riscv64(self) -> None:
        found = self.lower(RISCV, "--width", 64, "--size", 3,
                           "--without", "rv_max,rv_minu,rv_select",
                           "--only", "iabs,ineg,udiv,uadd_overflow,rotl")
        self.assertEqual({name: entry["length"] for name, entry in found.items()},
                         {"iabs": 3, "ineg": 1, "udiv": 2, "uadd_overflow": 2, "rotl": 1})
        self.assertIn("rv_trap_", self.checked())
        self.assertEqual(instructions(str(found["udiv"]["right"])), 1)

    def test_within_one_ir(self) -> None:
        source = self.write("source.rules", """(import core)
            (op differ ((ty Integer) (x ty) (y ty)) ty (means (bvxor x y)))""")
        target = self.write("target.rules", """(import core)
            (op nand ((ty Integer) (x ty) (y ty)) ty (means (bvnot (bvand x y))))""")
        self.assertEqual(self.lower(source, target, "--size", 5)["differ"]["state"], "proved")
        self.assertIn("nand", self.checked())


class Mining(Case):
    def test_rules_are_ranked_by_their_firings(self) -> None:
        def scaled(k: int, ty: str) -> str:
            return f"(bxor {ty} (imul {ty} a {number(k, ty)}) b)\n"

        corpus = self.write("corpus.terms", "\ufeff; A comment.\r\n" + scaled(8, "$I32") * 2
                            + scaled(64, "$I16") + scaled(6, "$I32")
                            + "(iadd $I32 (isub $I32 (bnot $I32 p) q) q)\n")
        words = ["mine", CLIF, "--corpus", corpus, "--widest", 32, "-o", self.output]
        self.write("more.terms", f"(ishl $I32 a {number(1)})")
        report = synthesize(*words, "--corpus", self.scratch / "more.terms")
        self.assertEqual([(rule["name"], rule["firings"]) for rule in report["rules"]],
                         [("mined_imul", 3), ("mined_iadd_isub", 1)])
        self.checked()
        again = synthesize("mine", self.output, "--corpus", corpus)
        self.assertEqual(again["rules"], [])


class Mistakes(Case):
    def test_terms(self) -> None:
        for term, message in {
            "(iadd $I32 x": "1:1: error: this '(' is never closed",
            "(iad $I32 x y)": "1:2: error: 'iad' is not an operator; did you mean 'iadd'?",
            "(iadd $I32 x)": "'iadd' takes 3 arguments, not 2",
            "(iadd $I33 x y)": "1:7: error: '$I33' is not a type",
            "(iadd $F32 x y)": "'iadd' does not exist at this type",
            "(iadd $I32 x 1)": "1:14: error: expected an operand",
            "(iadd $I32 x (ineg $I8 x))": "does not take operands of these types",
            "(iconst $I8 256)": "expected an integer of 8 bits",
            "(icmp $I8 (IntCC.Same) x y)": "error: nothing decides the types",
            "(icmp $I8 (IntCC.Same) (typed $I8 x) y)": "expected a variant of IntCC",
            "(load $I8 0 p 0)": "synthesis cannot evaluate 'load'",
            "(ineg $I8 x) (ineg $I8 x)": "1:15: error: expected one term",
            "()": "expected an operator",
        }.items():
            done = run(SKERRY, "superopt", CLIF, "--term", term, status=1)
            self.assertIn(message, done.stderr)
            self.assertTrue(done.stderr.startswith("--term:1:"), done.stderr)

    def test_usage(self) -> None:
        library = self.write("plain.rules", PLAIN)
        for words, message in (
            (["synth"], "synth needs 'rewrites', 'lowering' or 'mine'"),
            (["synth", "rewrites"], "needs at least one rule file"),
            (["synth", "rewrites", SMT, "--width", 5], "the widths are 1, 4, 8, 16, 32, 64"),
            (["synth", "rewrites", SMT, "--args", 5], "--args needs a number from 1 to 4"),
            (["synth", "rewrites", SMT, "--constants", "0,x"], "needs integers, not 'x'"),
            (["synth", "rewrites", SMT, "--ops", "smt.bvad"], "did you mean 'smt.bvadd'?"),
            (["synth", "rewrites", SMT, "--only", "smt.or"], "has no option --only"),
            (["synth", "rewrites", SMT, ARITH, "--ops", "smt.or,arith.ori"], "of one IR"),
            (["synth", "rewrites", library, "-o", library], "it will not be overwritten"),
            (["synth", "rewrites", library, "--resume", library], "is not the journal"),
            (["synth", "rewrites", self.write("empty.rules", "")], "declare no 'op'"),
            (["synth", "rewrites", SMT, "-o", self.scratch / "no" / "a"], "no such folder"),
            (["synth", "rewrites", CLIF, "--types", "I128,I8"], "at most 126 bits"),
            (["synth", "lowering", library], "there is nothing to lower"),
            (["synth", "mine", CLIF], "needs --corpus FILE"),
            (["synth", "mine", CLIF, "--corpus", self.scratch / "none"], "none"),
            (["superopt", CLIF], "superopt needs --term TERM"),
        ):
            self.assertIn(message, run(SKERRY, *words, status=2).stderr)
        self.assertEqual(library.read_text(), PLAIN)


if __name__ == "__main__":
    unittest.main()
