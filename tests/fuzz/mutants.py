"""No mutant of a shipped rule is proved that the concrete evaluator can refute.

Each mutant is given to `skerry verify`, and then to tests/proofs/oracle, which runs both of its
sides on concrete inputs and shares nothing with the prover.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "proofs"))

from forms import Form, Rule, RuleSet, heads, show
from harness import BUILD, SKERRY, SOURCE, run
from mutations import KINDS, Mutator
from proofs import Report

SHIPPED = [SOURCE / "rules/opt/midend.rules", *sorted(SOURCE.glob("isa/*/lower/lower.rules"))]
BUDGET = 1_500_000  # A mutant that is right but hard need not be proved.
SECONDS = 15
CALLERS = 2  # A helper's rule is judged as a part of this many rules that reach it.

# Most mutants of this rule are wrong at one input in 65,536.
NEEDLE = """(import clif)
(rule (simplify (iadd $I8 x y))
      (select $I8 (bor $I8 (bxor $I8 x (iconst $I8 0x5a)) (bxor $I8 y (iconst $I8 0xa7)))
              (iadd $I8 y x) (iconst $I8 1)))"""

Prover = Callable[[Path], str]


@dataclass
class Mutant:
    rules: RuleSet
    rule: Rule
    kind: str
    body: Form


@dataclass
class Finding:
    mutant: Mutant
    state: str
    oracle: str = ""  # The first word of its answer, and the rest.
    detail: str = ""

    def is_unsound(self) -> bool:
        return self.state == "proved" and self.oracle == "refuted"

    def __str__(self) -> str:
        return (f"{self.mutant.rule.origin} ({self.mutant.kind}): {self.state}, and to the oracle "
                f"{self.oracle} {self.detail}\n  {' '.join(map(show, self.mutant.body))}")


@contextmanager
def saved(text: str) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile("w", prefix="skerry-mutant-", suffix=".rules") as file:
        print(text, file=file, flush=True)
        yield Path(file.name)


def prove(path: Path) -> str:
    try:
        report = Report(path, "--only", "subject", "--no-cache", "-j", 1, "--budget", BUDGET,
                        timeout=SECONDS)
    except subprocess.TimeoutExpired:
        return "timeout"
    return report["subject"]["state"] if report.rules else "rejected"


def prove_by_testing(path: Path) -> str:
    """A planted fault: a prover that believes whatever passes its edge and random inputs."""
    with saved(path.read_text().replace("(select $I8", '(assume "") (select $I8')) as trusting:
        return prove(trusting).replace("assumed", "proved")


def ask_oracle(path: Path, bits: int, draws: int) -> list[str]:
    return run(BUILD / "tests/oracle", path, "subject", bits, draws).stdout.strip().split(" ", 1)


@cache
def roots_for(rules: RuleSet, rule: Rule) -> list[Rule]:
    """The rules of rewrites through which a rule is proved and run."""
    if rule.term in rules.rewrites:
        roots = [rule, *rules.above(rule)]
        with saved(rules.program(roots, rule, rule.body)) as path:
            if run(SKERRY, "check", path, status=None).returncode == 0:
                return roots
        # A helper that is named but never reached is checked at every type, so each gets a caller.
        for term in filter(rules.helpers.get, rules.terms_of(roots)):
            callers = [other for other in rules.roots if term in heads(other.body)]
            roots += [root for caller in callers[:1] for root in (caller, *rules.above(caller))]
        return list(dict.fromkeys(roots))
    callers = [other for other in rules.roots if rule.term in rules.terms_of([other])]
    random.Random(rule.name).shuffle(callers)
    chosen: list[Rule] = []
    roots = []
    for caller in sorted(callers, key=lambda other: len(rules.above(other))):
        with saved(rules.program(roots_for(rules, caller), rule, rule.body)) as path:
            if ask_oracle(path, 0, 200)[0] != "unreached":
                chosen.append(caller)
        roots = list(dict.fromkeys(root for other in chosen for root in roots_for(rules, other)))
        # Each alternative of a pattern needs a caller that reaches it.
        with saved(rules.program(roots, rule, rule.body)) as path:
            has_alternatives = "or" in heads(rule.body)
            if len(chosen) >= CALLERS and not (has_alternatives and prove(path) == "vacuous"):
                break
    return roots


@cache
def why_left_out(rules: RuleSet, rule: Rule) -> str:
    """A known reason for which the oracle never fires the rule as it is, if there is one."""
    def is_reached(roots: list[Rule]) -> bool:
        with saved(rules.program(roots, rule, rule.body)) as path:
            return bool(roots) and ask_oracle(path, 0, 4000)[0] != "unreached"

    answers = {guard[1] for guard in rule.body[1:-1]
               if guard[0] == "if-let" and not rules.externs.isdisjoint(heads(guard))}
    # The oracle has one answer for all of a run's questions.
    if {"true", "false"} <= answers:
        return "needs the host to say both yes and no"
    if not roots_for(rules, rule):
        return "is of a helper that no caller reached"
    if rules.above(rule) and rule in rules.roots and not is_reached(roots_for(rules, rule)):
        return "is outranked on every input tried" if is_reached([rule]) else ""
    return ""


def judge(mutant: Mutant, prover: Prover, bits: int) -> Finding:
    roots = roots_for(mutant.rules, mutant.rule)
    with saved(mutant.rules.program(roots, mutant.rule, mutant.body)) as path:
        try:
            state = prover(path)
            if state not in ("proved", "refuted"):
                return Finding(mutant, state)
            # On a refuted mutant, the oracle only shows how much it can find.
            answer = ask_oracle(path, bits if state == "proved" else 16, 4000)
            return Finding(mutant, state, *answer)
        except AssertionError as crash:
            # A proof says what a `rec` term gives if it ends.
            if "each other without end" in str(crash):
                return Finding(mutant, "endless")
            return Finding(mutant, "crashed", detail=str(crash))


def mutants_of(path: Path, chance: random.Random) -> list[Mutant]:
    """Each rule as it is, and its mutants."""
    rules = RuleSet(path)
    mutator = Mutator(rules)
    analyses = {form[1] for form in rules.declared("analysis")}
    plain = [rule for rule in rules.rules if analyses.isdisjoint(heads(rule.body))]
    if skipped := len(rules.rules) - len(plain):
        print(f"{path}: {skipped} rules are left out, as the oracle knows nothing of facts")
    return [Mutant(rules, rule, kind, body) for rule in plain
            for kind, body in [("none", rule.body), *mutator.mutants(rule, chance)]]


def check_planted_fault() -> None:
    with saved(NEEDLE) as path:
        needles = [found for found in mutants_of(path, random.Random(0))
                   if found.kind == "constant"]
    caught = sum(judge(mutant, prove_by_testing, 16).is_unsound() for mutant in needles)
    print(f"a planted prover that only tests is caught on {caught} of {len(needles)} mutants")
    assert caught == len(needles) > 0
    assert all(judge(mutant, prove, 16).state == "refuted" for mutant in needles)


def summarise(findings: list[Finding]) -> list[str]:
    """Prints the counts, and returns the faults."""
    changed = [finding for finding in findings if finding.mutant.kind != "none"]
    for kind in KINDS:
        states = Counter(finding.state for finding in changed if finding.mutant.kind == kind)
        print(f"  {kind}: {dict(states.most_common())}")
    answers = {state: Counter(finding.oracle for finding in changed if finding.state == state)
               for state in ("proved", "refuted")}
    for state, counts in answers.items():
        print(f"  the oracle on the {counts.total()} {state}: {dict(counts.most_common())}")
    faults = [str(finding) for finding in findings
              if finding.is_unsound() or finding.state == "crashed"]
    # Cutting a rule out of its set must leave it right, and within the oracle's reach.
    faults += [str(finding) for finding in findings if finding.mutant.kind == "none"
               and (finding.state not in ("proved", "unknown", "timeout")
                    or finding.oracle == "unreached")]
    if 2 * sum(counts.total() for counts in answers.values()) < len(changed):
        faults.append("most mutants do not reach a verdict")
    if answers["refuted"]["refuted"] <= 0.9 * answers["refuted"].total():
        faults.append("the oracle finds too few of the counterexamples that the prover does")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SHIPPED, help="rule sets")
    parser.add_argument("--sample", type=int, help="mutants of each rule set (default: all)")
    parser.add_argument("--without", nargs="*", default=[], metavar="NAME",
                        help="the names of files whose rules are left out")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--bits", type=int, default=24,
                        help="try every input of 8-bit values that has at most this many bits")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--verbose", action="store_true", help="print the verdicts on each mutant")
    options = parser.parse_args()
    check_planted_fault()
    faults = []
    for path in options.files:
        chance = random.Random(options.seed)
        everything = [mutant for mutant in mutants_of(path, chance)
                      if mutant.rule.origin.split(":")[0] not in options.without]
        chosen = chance.sample(everything, min(options.sample or len(everything), len(everything)))
        reasons = [why_left_out(mutant.rules, mutant.rule) for mutant in chosen]
        for reason, number in Counter(filter(None, reasons)).items():
            print(f"{path}: {number} left out, whose rule {reason}")
        chosen = [mutant for mutant, reason in zip(chosen, reasons) if not reason]
        findings = []
        with ThreadPoolExecutor(options.jobs) as pool:
            for finding in pool.map(lambda mutant: judge(mutant, prove, options.bits), chosen):
                findings.append(finding)
                if options.verbose:
                    print(finding, flush=True)
        unchanged = sum(mutant.kind == "none" for mutant in chosen)
        count = sum(mutant.kind == "none" for mutant in everything)
        print(f"{path}: {len(chosen) - unchanged} of {len(everything) - count} mutants, "
              f"and {unchanged} of {count} rules as they are")
        faults += summarise(findings)
    for fault in faults:
        print(f"FAULT: {fault}")
    return 1 if faults else 0


sys.exit(main())
