"""The proof cache, and verdicts that do not depend on how a run is split or loaded."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from harness import SKERRY, run
from proofs import Entry, Report, VerifierCase

PROGRAM = """(import core)
(fn twice ((x (bv))) (bv) (bvshl x 1))
(fn is_zero ((k (bv))) bool (= k 0))
(op lit ((ty Integer) (k (imm ty))) ty (means k))
(op add ((ty Integer) (x ty) (y ty)) ty (commutative x y) (cost 1) (means (bvadd x y)))
(op sub ((ty Integer) (x ty) (y ty)) ty (means (bvsub x y)))
(op double ((ty Integer) (x ty)) ty (means (twice x)))
(op neg ((ty Integer) (x ty)) ty (means (bvneg x)))

(decl pure negated (u8) u8)
(extern constructor negated negated)
(spec (negated k) (provide (= result (bvneg k))))
(decl minus (Type Value) Value)
(rule helper (minus ty x) (neg ty x))
(lemma cancel ((x (bv 8))) (= (bvsub x x) 0))

(rule add_zero (simplify (add ty x (lit ty k))) (where (is_zero k)) x)
(rule sub_self (simplify (sub ty x x)) (lit ty 0))
(rule add_self (simplify (add ty x x)) (double ty x))
(rule neg_lit (simplify (neg $I8 (lit _ k))) (if-let n (negated (eval k))) (lit $I8 (eval n)))
(rule zero_sub (simplify (sub ty (lit ty 0) x)) (minus ty x))
(rule neg_neg (simplify (neg $I8 (neg _ x))) (using (cancel x)) x)
"""

EVERYTHING = {"add_zero", "sub_self", "add_self", "neg_lit", "zero_sub", "neg_neg", "helper",
              "cancel", "add"}

PRIORITIES = """(import core)
(op lit ((ty Integer) (k (imm ty))) ty (means k))
(op either ((ty Integer) (x ty) (y ty)) ty (means (bvor x y)))
(decl partial pick (Value) Value)
(attr pick (role rewrite))
(rule high 2 (pick (either ty x y @ (lit _ k))) (where (!= k 0)) (either ty y x))
(rule leaning 1 (pick (either _ x (lit _ _))) x)
(rule alone (pick (either ty x y)) (either ty y x))
"""

# Rules in every state. With this budget, only some of the counts are proved.
BUDGET = 60_000
MIXED = """(import clif)
(for ty ($I8 $I16 $I32 $I64)
  (rule count (simplify (popcnt ty (bitrev _ x))) (popcnt ty x))
  (rule spread (simplify (imul ty x (iadd _ y z))) (iadd ty (imul ty x y) (imul ty x z)))
  (rule needle (simplify (icmp t (IntCC.Equal) (imul ty x (iconst _ 77)) (iconst _ 99)))
        (iconst t 0)))
(rule never (simplify (uextend ty (typed ty x))) x)
(rule trusted (simplify (bnot ty (bnot ty x))) (assume "plainly") x)
(decl flipped (Type Value) Value)
(rule flipped (flipped ty x) (bnot ty x))
(rule caller (simplify (bxor ty x (iconst _ -1))) (flipped ty x))
(lemma low ((x (bv 8))) (bvule (bvand x 1) 1))
"""


def verdicts(entries: list[Entry]) -> list[Entry]:
    """All that is said of each rule, but for how long it took."""
    kept = [{key: value for key, value in entry.items() if key not in ("milliseconds", "cached")}
            for entry in entries]
    return sorted(kept, key=lambda entry: (entry["file"], entry["line"], entry["name"]))


class Edits(VerifierCase):
    def proved_again(self, old: str, new: str, program: str = PROGRAM) -> set[str]:
        self.assertIn(old, program)
        self.assertEqual(self.verify(program).status, 0)
        report = self.verify(program.replace(old, new))
        self.assertEqual(report.status, 0, report.stderr)
        return report.checked()

    def test_a_second_run_proves_nothing(self) -> None:
        cold, warm = self.verify(PROGRAM), self.verify(PROGRAM)
        self.assertEqual(cold.checked(), EVERYTHING)
        self.assertEqual(warm.checked(), set())
        self.assertEqual(verdicts(warm.entries), verdicts(cold.entries))

    def test_a_rule(self) -> None:
        self.assertEqual(self.proved_again("(double ty x))", "(sub ty x (neg ty x)))"),
                         {"add_self"})

    def test_a_helper(self) -> None:
        self.assertEqual(self.proved_again("x) (neg ty x))", "x) (sub ty x (add ty x x)))"),
                         {"helper", "zero_sub"})

    def test_an_operator(self) -> None:
        self.assertEqual(self.proved_again("(means (bvneg x))", "(means (bvadd (bvnot x) 1))"),
                         {"neg_lit", "neg_neg", "helper", "zero_sub"})

    def test_a_function_in_a_meaning(self) -> None:
        self.assertEqual(self.proved_again("(bvshl x 1))", "(bvmul x 2))"), {"add_self"})

    def test_a_function_in_a_guard(self) -> None:
        self.assertEqual(self.proved_again("(= k 0)", "(bvult k 1)"), {"add_zero"})

    def test_a_spec(self) -> None:
        self.assertEqual(self.proved_again("(bvneg k)", "(bvmul k #xff)"), {"neg_lit"})

    def test_a_lemma(self) -> None:
        self.assertEqual(self.proved_again("(= (bvsub x x) 0)", "(= (bvxor x x) 0)"),
                         {"cancel", "neg_neg"})

    def test_what_no_proof_depends_on(self) -> None:
        for old, new in [("(cost 1)", "(cost 7)"), ("add_self", "renamed"),
                         ("(sub ty x x)) (lit ty", "(sub t y y)) (lit t"),
                         ("\n(", "\r\n\t; é\r\n("),
                         ("(fn twice", "(op new ((x $I8)) $I8 (means x)) (fn twice")]:
            with self.subTest(new):
                self.assertEqual(self.proved_again(old, new), set())

    def test_the_order_of_rules(self) -> None:
        self.verify(PROGRAM)
        first, *rest = PROGRAM.splitlines()
        self.assertEqual(self.verify("\n".join([first, *reversed(rest)])).checked(), set())

    def test_a_higher_rule_matters_only_to_those_that_lean_on_it(self) -> None:
        self.assertEqual(self.proved_again("(!= k 0)", "(bvugt k 0)", PRIORITIES),
                         {"high", "leaning"})

    def test_a_wrong_edit_is_refuted_however_warm_the_cache(self) -> None:
        for program, old, new, refuted in [
                (PROGRAM, "(bvshl x 1))", "(bvshl x 2))", "add_self"),
                (PROGRAM, "(= k 0)", "(bvule k 1)", "add_zero"),
                (PROGRAM, "(bvneg k)", "(bvnot k)", "neg_lit"),
                (PROGRAM, "(provide", "(require (!= k 9)) (provide", "neg_lit"),
                (PROGRAM, "(means (twice x))", "(traps (= x 9)) (means (twice x))", "add_self"),
                (PROGRAM, "(= (bvsub x x) 0)", "(= (bvsub x x) 1)", "cancel"),
                (PRIORITIES, "(!= k 0)", "(bvugt k 1)", "leaning"),
                (PRIORITIES, "high 2", "high -2", "leaning")]:
            with self.subTest(new):
                self.verify(program)
                for _ in range(2):
                    self.assertEqual(self.verify(program.replace(old, new))[refuted]["state"],
                                     "refuted")

    def test_an_assumption_is_not_kept_as_a_proof(self) -> None:
        wrong = ("(import clif) (rule r (simplify (iconst $I64 k)) {} "
                 "(iconst $I64 (eval (if (= k 0x123456789) 0 k))))")
        self.assertEqual(self.verify(wrong.format('(assume "")'))["r"]["state"], "assumed")
        self.assertEqual(self.verify(wrong.format(""))["r"]["state"], "refuted")


class WholeRuns(VerifierCase):
    """A run that proves everything is kept whole, and answers only for the very same input."""

    def prepare(self) -> Path:
        self.write("part.rules", "(import clif) (rule r (simplify (iadd _ x (iconst _ 0))) x)")
        rules = self.write("main.rules", '(import "part.rules")')
        self.assertEqual(Report(rules, "--cache", self.cache).status, 0)
        for entry in self.cache.iterdir():
            if not entry.name.startswith("run"):
                entry.unlink()
        return rules

    def test_the_same_input_needs_no_proof(self) -> None:
        report = Report(self.prepare(), "--cache", self.cache)
        self.assertEqual((report["r"]["state"], report.checked()), ("proved", set()))

    def test_an_imported_file_changes(self) -> None:
        rules = self.prepare()
        self.write("part.rules", "(import clif) (rule r (simplify (iadd _ x (iconst _ 1))) x)")
        self.assertEqual(Report(rules, "--cache", self.cache)["r"]["state"], "refuted")

    def test_an_option_changes(self) -> None:
        self.assertIn("r", Report(self.prepare(), "--cache", self.cache, "--only", "r").checked())

    def test_the_program_changes(self) -> None:
        rules = self.prepare()
        copy = self.scratch / "bin" / "skerry"
        copy.parent.mkdir()
        shutil.copy(SKERRY, copy)
        (self.scratch / "share").symlink_to(SKERRY.parents[1] / "share")
        done = run(copy, "verify", "--json", rules, "--cache", self.cache)
        self.assertFalse(json.loads(done.stdout)["rules"][0]["cached"])


class Budgets(VerifierCase):
    def test_what_a_small_budget_leaves_open_is_asked_again(self) -> None:
        text = """(import clif)
            (rule r (simplify (iconst $I16 k)) (where (= (popcnt k) (bvadd (popcnt (rev k)) 1)))
                  (iconst $I16 k))"""
        self.assertEqual(self.verify(text, "--budget", 1, "--only", "r")["r"]["state"], "proved")
        self.assertEqual(self.verify(text, "--only", "r")["r"]["state"], "vacuous")


class Damage(VerifierCase):
    def check_miss(self, damage: Callable[[bytes], bytes]) -> None:
        self.verify(PROGRAM)
        for entry in self.cache.iterdir():
            entry.write_bytes(damage(entry.read_bytes()))
        report = self.verify(PROGRAM)
        self.assertEqual((report.status, report.checked()), (0, EVERYTHING))
        self.assertEqual(self.verify(PROGRAM).checked(), set(), "the entries are not mended")

    def test_cut_short(self) -> None:
        for keep in (0, 1, 3, 20, -1):
            with self.subTest(keep):
                self.check_miss(lambda text: text[:keep])

    def test_one_bit_changed(self) -> None:
        # The first byte says whether the rule is an equality, and the second whether it is vacuous.
        for at in (0, 1, 20, -2):
            with self.subTest(at):
                self.check_miss(lambda text: text[:at] + bytes([text[at] ^ 1]) + text[at + 1:])

    def test_other_contents(self) -> None:
        self.check_miss(lambda text: text + text)
        self.check_miss(lambda text: bytes(len(text)))
        self.check_miss(lambda text: b"\xff" * 1_000_000)

    def test_an_entry_under_another_name(self) -> None:
        self.verify(PROGRAM)
        entries = sorted(self.cache.iterdir())
        texts = [entry.read_bytes() for entry in entries]
        for entry, text in zip(entries, texts[1:] + texts[:1]):
            entry.write_bytes(text)
        self.assertEqual(self.verify(PROGRAM).checked(), EVERYTHING)

    def test_a_cache_that_cannot_be_written(self) -> None:
        self.write("cache", "a file")
        report = self.verify(PROGRAM)
        self.assertEqual(report.status, 0)
        self.assertEqual(report.stderr.count("proofs are not being kept"), 1)
        self.assertEqual(self.cache.read_text(), "a file")

    def test_no_cache_neither_reads_nor_writes(self) -> None:
        self.verify(PROGRAM, "--no-cache")
        self.assertFalse(self.cache.exists())
        self.verify(PROGRAM)
        self.assertEqual(self.verify(PROGRAM, "--no-cache").checked(), EVERYTHING)

    def test_where_the_cache_is_by_default(self) -> None:
        rules = self.write("test.rules", PROGRAM)
        environment = {}
        for variable, folder in [("HOME", ".cache/skerry"), ("XDG_CACHE_HOME", "skerry"),
                                 ("SKERRY_CACHE", "")]:
            environment[variable] = str(self.scratch / variable)
            Report(rules, env=environment)
            self.assertTrue(any((self.scratch / variable / folder).iterdir()), variable)


class Runs(VerifierCase):
    def mixed(self, *options: object) -> Report:
        return self.verify(MIXED, "--budget", BUDGET, *options)

    def start(self, rules: Path, *options: object) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [SKERRY, "verify", rules, "--cache", self.cache, *map(str, options)],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def test_any_number_of_threads_and_any_load(self) -> None:
        alone = self.mixed("--no-cache", "-j", 1)
        self.assertEqual(set(alone.states().values()),
                         {"proved", "assumed", "vacuous", "unknown", "refuted"})
        self.assertEqual({state for name, state in alone.states().items() if "count" in name},
                         {"proved", "unknown"})
        self.assertEqual(verdicts(self.mixed("--no-cache", "-j", 3).entries),
                         verdicts(alone.entries))

        # Sixteen threads and two busy processes share one core.
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        self.addCleanup(os.sched_setaffinity, 0, cores)
        for _ in range(2):
            busy = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            self.addCleanup(busy.wait)
            self.addCleanup(busy.kill)
        crowded = self.mixed("--no-cache", "-j", 16)
        self.assertEqual(verdicts(crowded.entries), verdicts(alone.entries))
        self.assertEqual(crowded.json["diagnostics"], alone.json["diagnostics"])

    def test_shards_share_out_the_verdicts_and_their_caches_merge(self) -> None:
        whole = self.mixed("--no-cache")
        for count in (2, 7):
            merged = self.scratch / f"merged{count}"
            entries = []
            for i in range(1, count + 1):
                self.cache.mkdir()
                entries += self.mixed("--shard", f"{i}/{count}").entries
                shutil.copytree(self.cache, merged, dirs_exist_ok=True)
                shutil.rmtree(self.cache)
            self.assertEqual(verdicts(entries), verdicts(whole.entries))
            again = Report(self.scratch / "test.rules", "--budget", BUDGET, "--cache", merged)
            self.assertEqual([entry["name"] for entry in again.entries
                              if entry["state"] == "proved" and not entry["cached"]], [])

    def test_concurrent_runs_share_a_cache(self) -> None:
        rules = self.write("test.rules", "(import clif)\n" + "".join(
            f"(rule (simplify (isub $I8 x (iconst _ {k}))) (iadd $I8 x (iconst $I8 -{k})))\n"
            for k in range(1, 100)))
        for process in [self.start(rules, "-j", 2) for _ in range(4)]:
            said, complaints = process.communicate(timeout=300)
            self.assertEqual((process.returncode, complaints), (0, ""))
            self.assertIn("99 rules: 99 proved", said)
        self.assertEqual(Report(rules, "--cache", self.cache).checked(), set())
        self.assertEqual([entry.name for entry in self.cache.iterdir() if not entry.name.isalnum()],
                         [])

    def test_ctrl_c_ends_the_run_and_keeps_its_proofs(self) -> None:
        quick = "(rule quick (simplify (sub $I64 x x)) (sub $I64 (sub $I64 x x) (sub $I64 x x)))"
        rules = self.write("test.rules", f"""(import core)
            (op sub ((ty Integer) (x ty) (y ty)) ty (means (bvsub x y)))
            {quick}
            (lemma endless ((x (bv 64)) (y (bv 64)))  ; Its number is a prime.
              (or (= x 1) (= y 1)
                  (!= (bvmul (zero_ext 128 x) (zero_ext 128 y)) 0x1ffffffffffffffffffffff)))""")
        process = self.start(rules, "-j", 2, "--budget", 4_000_000_000)
        deadline = time.monotonic() + 120
        while not any(entry.name.isalnum() for entry in self.cache.glob("*")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        time.sleep(0.3)  # Z3, which can catch the signal itself, is running by now.
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=30), -signal.SIGINT)
        self.assertTrue(Report(rules, "--cache", self.cache, "--only", "quick")["quick"]["cached"])

    def test_gen_and_verify_share_proofs(self) -> None:
        self.verify(PROGRAM)
        done = run(SKERRY, "gen", self.scratch / "test.rules", "--cache", self.cache, "-o", "-")
        self.assertIn("0 checked now", done.stderr)


# A shell starts its background jobs with SIGINT ignored, and children inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
unittest.main()
