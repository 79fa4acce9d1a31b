"""What `skerry verify` prints and writes, for an author and for CI, and what `gen` makes of it."""

import json
import os
import pty
import re
import subprocess
import unittest
from urllib.parse import unquote

from harness import SKERRY, SOURCE, run
from proofs import VerifierCase

RIGHT = "(rule right (simplify (iadd ty x (iconst ty 0))) x)\n"
WRONG = "(rule wrong (simplify (ishl ty x (iconst $I8 32))) (subsume (typed ty x)))\n"
ASSUMED = '(rule r (simplify (bor _ x x)) (assume "why") x)'
BOTH = "(import clif)\n" + RIGHT + WRONG

LOWERING = f"""(import "{SOURCE}/isa/lower/lower.rules")
(irtype $R RegClass (bv 64))
(represent $I32 $R)
(represent $I64 $R)
(op add ((x $R) (y $R)) $R (means (bvadd x y)))
(op not ((x $R)) $R (means (bvnot x)))
(op set ((k (imm u8))) $R (means (zero_ext 64 k)))
(op spare ((x $R)) $R (means x))
(rule (lower (iadd (Word) x y)) (add x y))
(rule (lower (bnot $I64 x)) (not x))
(rule (lower (iconst _ k)) (where (bvult k 256)) (set (eval (truncate 8 k))))
(rule (lower (isub (Word) x (bnot _ y))) (add (add x y) (set 1)))
"""


class Command(VerifierCase):
    def skerry(self, command: str, text: str, *options: object, status: int = 0,
               name: str = "test.rules") -> subprocess.CompletedProcess[str]:
        self.write(name, text)
        return run(SKERRY, command, name, "--cache", self.cache, *options, status=status,
                   cwd=self.scratch)


class Reports(Command):
    def test_a_refutation(self) -> None:
        done = self.skerry("verify", BOTH, status=1)
        self.assertEqual(done.stdout,
                         "2 rules: 1 proved, 1 refuted (2 checked now, 0 from the cache)\n")
        self.assertEqual([" ".join(line.split()) for line in done.stderr.splitlines()], [
            "test.rules:3:2: error: rule 'wrong' is refuted at ty = $I64: the two sides differ",
            "3 | " + WRONG.strip(), "| ^~~~",
            "x = 0x0000000000000001 (1)",
            "(ishl ty x (iconst $I8 32)) = 0x0000000100000000 (4294967296)",
            "(iconst $I8 32) = 0x20 (32)",
            "left = 0x0000000100000000 (4294967296)",
            "right = 0x0000000000000001 (1)",
            "it holds at ty = $I8; ty = $I16; ty = $I32"])

    def test_a_file_as_people_save_it(self) -> None:
        commented = BOTH.replace(" (iconst $I8", " ; décalé\n\t(iconst $I8")
        saved = "\ufeff" + commented.replace("\n", "\r\n")
        clean = self.verify(BOTH)["wrong"]["counterexample"]
        self.assertEqual(self.verify(saved.rstrip())["wrong"]["counterexample"], clean)

    def test_json(self) -> None:
        report = self.verify(BOTH + "(rule either (simplify (or (band _ x x) (bor _ x x))) x)")
        self.assertEqual([(rule["name"], rule["line"], rule["state"]) for rule in report.rules],
                         [("right", 2, "proved"), ("wrong", 3, "refuted"), ("either", 4, "proved")])
        self.assertEqual(report["right"]["file"], str(self.scratch / "test.rules"))
        self.assertEqual(report.status, 1)

    def test_json_of_a_file_that_does_not_parse(self) -> None:
        report = self.verify("(rule")
        self.assertEqual((report.status, report.rules, len(report.messages("error"))), (1, [], 1))

    def test_users_text_stays_text(self) -> None:
        name = "a, b:\n::error::100% \"é\".rules"
        reason = "<b> \\ 100% é"
        text = BOTH + f'(rule (simplify (band _ x x)) (assume "{reason}") x)'
        said = json.loads(self.skerry("verify", text, "--json", "--sarif", "out.sarif", status=1,
                                      name=name).stdout)
        self.assertEqual((said["rules"][2]["file"], said["rules"][2]["reason"]), (name, reason))
        [result] = json.loads((self.scratch / "out.sarif").read_text())["runs"][0]["results"]
        uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        self.assertRegex(uri, r"^[\w%.]+$")
        self.assertEqual(unquote(uri), name)
        lines = self.skerry("verify", BOTH, "--github", status=1, name=name).stdout.splitlines()
        [annotation] = [line for line in lines if line.startswith("::")]
        self.assertEqual(unquote(re.match(r"::error file=([^,:]*),", annotation)[1]), name)

    def test_sarif(self) -> None:
        self.skerry("verify", BOTH + "(rule (simplify (band _ x (bor _ x unused))) x)",
                    "--sarif", "out.sarif", status=1, name="rules/my.rules")
        log = json.loads((self.scratch / "out.sarif").read_text())
        self.assertEqual((log["version"], log["runs"][0]["tool"]["driver"]["name"]),
                         ("2.1.0", "skerry"))
        results = {result["level"]: result for result in log["runs"][0]["results"]}
        self.assertEqual(set(results), {"error", "warning"})
        self.assertIn("x   ", results["error"]["message"]["text"])
        self.assertEqual(results["error"]["locations"], [{"physicalLocation": {
            "artifactLocation": {"uri": "rules/my.rules"},
            "region": {"startLine": 3, "startColumn": 2, "endLine": 3, "endColumn": 6}}}])

    def test_sarif_of_a_clean_run_replaces_an_older_one(self) -> None:
        self.skerry("verify", BOTH, "--sarif", "out.sarif", status=1)
        self.skerry("verify", "(import clif)" + RIGHT, "--sarif", "out.sarif")
        log = json.loads((self.scratch / "out.sarif").read_text())
        self.assertEqual(log["runs"][0]["results"], [])

    def test_github(self) -> None:
        annotation, summary = self.skerry("verify", BOTH, "--github", status=1).stdout.splitlines()
        self.assertRegex(annotation, r"^::error file=test.rules,line=3,col=2::rule 'wrong' is "
                                     r"refuted.*%0A +x += 0x0+1 ")
        self.assertIn("1 refuted", summary)

    def test_only(self) -> None:
        text = BOTH + """(for operator (band bor) (rule same (simplify (operator _ x x)) x))
                         (lemma zero ((x (bv 8))) (= (bvxor x x) 0))"""
        for names, status, chosen in [
                (["right"], 0, ["right"]), (["zero"], 0, ["zero"]),
                (["wrong", "same.bor"], 1, ["wrong", "same.bor"]),
                (["same"], 0, ["same.band", "same.bor"]),
                (["simplify"], 1, ["right", "wrong", "same.band", "same.bor"])]:
            report = self.verify(text, *(f"--only={name}" for name in names))
            self.assertEqual((report.status, list(report.states())), (status, chosen))

    def test_wrong_usage(self) -> None:
        self.write("file", "")
        for options, cause in [(["--only", "rigth"], "did you mean 'right'"),
                               (["--shard", "3/2"], "--shard"), (["--shard", "0/2"], "--shard"),
                               (["--shard", "2"], "I/N"), (["-j", "0"], "-j"),
                               (["--budget", "lots"], "--budget"),
                               (["--json", "--github"], "not both"),
                               (["--sarif", "test.rules"], "will not be overwritten"),
                               (["--sarif", "file/out"], "file/out"),
                               (["--smtlib", "file"], "file/")]:
            with self.subTest(options):
                self.assertIn(cause, self.skerry("verify", BOTH, *options, status=2).stderr)
                self.assertEqual((self.scratch / "test.rules").read_text(), BOTH)

    def test_progress_is_a_bar_only_on_a_terminal(self) -> None:
        slow = "(import clif)\n" + "".join(
            f"(rule (simplify (imul ty (imul ty x (iconst ty {k})) y))"
            f" (bnot ty (bnot ty (imul ty (imul ty y x) (iconst ty {k})))))"
            f"(rule (simplify (smax ty x (smin ty x (iconst ty {k})))) x)" for k in range(2, 12))
        rules = self.write("test.rules", slow)
        command = [SKERRY, "verify", rules, "--no-cache", "-j", "1"]
        screen, device = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=device):
            os.close(device)
            shown = b""
            try:
                while more := os.read(screen, 4096):
                    shown += more
            except OSError:  # The terminal is closed.
                pass
        counts = [int(done) for done in re.findall(rb"\r\[#* *\] (\d+) of \d+", shown)]
        self.assertTrue(counts and counts == sorted(counts), shown)
        self.assertRegex(shown, rb"of \d+ proofs\r\x1b\[K", "the bar is not wiped")
        self.assertNotRegex(subprocess.run(command, capture_output=True, check=True).stderr,
                            rb"[\r\x1b]")


class Audits(Command):
    def test_the_trusted_base(self) -> None:
        text = LOWERING + """
            (rule guess (lower (ineg (Word) x)) (assume "by hand") (add (not x) (set 1)))
            (rule 1 (lower v @ (bnot $I64 (bnot _ x))) (if-let true (has_one_use v)) x)"""
        trusted = self.verify(text, "--trusted").json["trusted"]
        by_kind = {kind: {entry["name"] for entry in trusted if entry["kind"] == kind}
                   for kind in {entry["kind"] for entry in trusted}}
        self.assertLessEqual({"call", "return", "stack_addr"}, by_kind.pop("unstated"))
        # The driver's own rules use these.
        by_kind["meaning"] -= {"fcvt_to_sint_unchecked", "fcvt_to_sint_sat", "sextend", "uextend"}
        by_kind["extern"] -= {"is_load", "can_extend_early", "extend_early"}
        self.assertEqual(by_kind, {
            "assumption": {"guess"}, "extern": {"has_one_use"}, "represent": {"$I32", "$I64"},
            "sink": {"sink"},
            "meaning": {"iadd", "isub", "ineg", "bnot", "iconst", "add", "not", "set"}})
        said = self.skerry("verify", text, "--trusted").stdout
        self.assertIn("test.rules:5: trusted meaning 'add'\n", said)
        self.assertIn("test.rules:14: trusted assumption 'guess': by hand\n", said)

    def test_what_annotations_add_to_the_trusted_base(self) -> None:
        report = self.verify("""
            (type Word (primitive Word))
            (model Word (type (bv)))
            (extern const $ONE u8)
            (model ONE (const #x01))
            (decl low_bit (Word) u8)
            (spec (low_bit x) (require (= (extract 0 0 x) #b1))
                  (provide (= result (zero_ext 8 (extract 0 0 x)))))
            (instantiate low_bit ((args (bv 8)) (ret (bv 8))))
            (rule (low_bit _) $ONE)""", "--trusted")
        self.assertEqual({(entry["kind"], entry["name"]) for entry in report.json["trusted"]},
                         {("constant", "$ONE"), ("instantiate", "low_bit"), ("require", "low_bit")})

    def test_an_assumption_is_counted_without_asking(self) -> None:
        done = self.skerry("verify", "(import clif)" + ASSUMED)
        self.assertIn("'r' is assumed: why\n1 rule: 0 proved, 1 assumed", done.stdout)

    def test_what_is_skipped_or_taken_for_granted_is_counted(self) -> None:
        text = BOTH + "(attr rule wrong (tag slow))"
        self.skerry("verify", text, status=1)
        said = self.skerry("verify", text, "--skip-tag", "slow", "--trust-provides").stdout
        self.assertRegex(said, r"1 rules? skipped")
        self.assertIn("--trust-provides", said)

    def test_inputs_that_no_lowering_covers(self) -> None:
        said = self.skerry("verify", LOWERING, "--uncovered").stderr
        warnings = re.findall(r"sure to match '(\w+)'(.*?)(?=warning:|\Z)", said, re.DOTALL)
        gaps = {name: re.findall(r"^ +at (.*)", text, re.MULTILINE) for name, text in warnings}
        self.assertNotIn("iadd", gaps)
        self.assertEqual(gaps["bnot"], ["ty = $I32"])
        self.assertEqual(gaps["isub"], ["ty = $I32", "ty = $I64"])
        self.assertEqual(gaps["iconst"][0], "ty = $I32, k = 0xffffffff (-1)")
        self.assertNotIn("sure to match", self.skerry("verify", LOWERING).stderr)

    def test_loops(self) -> None:
        for rules, warning in [
                ("(rule a (simplify (isub ty x (ineg ty y))) (iadd ty x y))"
                 "(rule b (simplify (iadd ty x y)) (isub ty x (ineg ty y)))", "can loop"),
                ("(rule a (simplify (ineg ty x)) (ineg ty (bnot ty (bnot ty x))))", "without end"),
                ("(rule a (simplify (ineg ty x)) (iadd ty (ineg ty x) (isub ty x x)))", "can loop"),
                ("(rule a (simplify (iadd ty x (iconst ty k)))"
                 " (iadd ty (iadd ty x (iconst ty (eval (bvadd k 1)))) (iconst ty -1)))",
                 "rule 'a'")]:
            with self.subTest(rules):
                [found] = self.verify("(import clif)" + rules).messages("warning")
                self.assertIn(warning, found)
                self.skerry("verify", "(import clif)" + rules, "--deny-warnings", status=1)

    def test_rules_that_end_get_no_warning(self) -> None:
        self.skerry("verify", "(import clif)" + RIGHT + """
            (rule (simplify (isub ty x (iconst ty k))) (iadd ty x (iconst ty (eval (bvneg k)))))
            (rule (simplify (isub ty x (ineg ty y))) (iadd ty x y))""", "--deny-warnings")


class Gate(Command):
    def test_what_is_not_proved_is_not_emitted(self) -> None:
        header = self.write("out.hpp", "older")
        for rule in [WRONG, "(op f ((x $I8)) $I8) (rule (simplify (f x)) x)",
                     "(rule (simplify (uextend ty (typed ty x))) x)", "(lemma l ((x u8)) (= x 0))",
                     "(op f ((x $I8) (y $I8)) $I8 (commutative x y) (means x))"]:
            with self.subTest(rule):
                self.skerry("gen", "(import clif)" + RIGHT + rule, "-o", header, status=1)
                self.assertEqual(header.read_text(), "older")

    def test_the_header_says_how_it_was_checked(self) -> None:
        assumed = "(import clif)" + ASSUMED + RIGHT
        self.assertIn("1 proved, 1 assumed", self.skerry("gen", assumed, "-o", "-").stdout)
        self.assertIn("NOT VERIFIED", self.skerry("gen", BOTH, "-o", "-", "--no-verify").stdout)

    def test_the_matcher_fires_only_where_the_rule_is_proved(self) -> None:
        text = """(import clif)
            (rule (simplify (ishl ty x (iconst $I8 k))) (where (= k 32) (<= (widthof ty) 32)) x)
            (test (simplify (ishl $I32 x (iconst $I8 32))) x)
            (test (simplify (ishl $I64 x (iconst $I8 32))))"""
        self.assertEqual(self.verify(text).status, 0)
        self.assertEqual(run(SKERRY, "test", self.scratch / "test.rules").stdout,
                         "2 passed, 0 failed\n")

    def test_no_evaluator_for_a_meaning_that_computes_with_reals(self) -> None:
        text = "(import core) (op half ((x $I8)) $I8 (means (int2bv 8 (to_int (/ (bv2int x) 2)))))"
        done = self.skerry("gen", text, "--evaluator", "-o", "-", status=1)
        self.assertIn("cannot run 'half'", done.stderr)

    def test_only_an_equality_that_keeps_its_operands_joins_a_class(self) -> None:
        llvm = f'(import "{SOURCE}/examples/llvm-plugin/rules/llvm.rules")'
        for library, left, right, replaces in [
                (llvm, "(add ty false true x y)", "(add ty false true y x)", False),
                (llvm, "(add ty false true x y)", "(add ty false false x y)", True),
                ("(import clif)", "(iadd _ x (iconst _ 0))", "x", False),
                ("(import clif)", "(iadd _ x (iconst _ 0))", "(subsume x)", True),
                ("(import clif)", "(isub _ (iadd _ x y) y)", "x", True),
                ("(import clif)", "(isub (Word ty) x x)", "(iconst ty 0)", True)]:
            for attempt in ("cold", "warm"):
                with self.subTest((left, right, attempt)):
                    header = self.skerry("gen", f"{library} (rule (simplify {left}) {right})",
                                         "-o", "-").stdout
                    self.assertEqual(set(re.findall(r"yield\(.*\b(true|false)\}\)", header)),
                                     {"true" if replaces else "false"})


unittest.main()
