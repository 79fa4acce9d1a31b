"""cvc5 contradicts none of the obligations that `skerry verify --smtlib` exports."""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, SKERRY, SKIPPED, SOURCE, run

SHIPPED = [SOURCE / "rules/opt/midend.rules", *sorted(SOURCE.glob("isa/*/lower/lower.rules")),
           SOURCE / "examples/llvm-plugin/rules/peephole.rules",
           SOURCE / "examples/query/simplify.rules"]

# A right rule and a wrong one in each theory that a script can use.
PAIRS = """(import clif)
(op even ((ty Truth)) ty (means (bvshl (any ty) 1)))
(rule right_bits (simplify (cls $I16 (bnot _ x))) (cls $I16 x))
(rule wrong_bits (simplify (clz $I16 (bnot _ x))) (cls $I16 x))
(rule right_division (simplify (urem $I8 x (iconst _ 4))) (band $I8 x (iconst $I8 3)))
(rule wrong_division (simplify (srem $I8 x (iconst _ 4))) (band $I8 x (iconst $I8 3)))
(rule right_float (simplify (fcmp t (FloatCC.Ordered) (ceil $F32 x) x))
      (fcmp t (FloatCC.Equal) x x))
(rule wrong_float (simplify (fcmp t (FloatCC.Equal) (ceil $F32 x) x)) (fcmp t (FloatCC.Equal) x x))
(rule right_nan (simplify (floor $F32 (f32const _ 0x7fc00001))) (f32const $F32 0xffc00002))
(rule wrong_nan (simplify (floor $F32 (f32const _ 0x7fc00000))) (f32const $F32 0xffc00002))
(rule right_choice (simplify (even ty)) (iconst ty 6))
(rule wrong_choice (simplify (even ty)) (iconst ty 7))
(lemma right_integer ((x Int) (k (bv 4))) (< (mod x 3) (+ 12 (bv2int k))))
(lemma wrong_integer ((x Int) (k (bv 4))) (< (mod x 3) (+ 10 (bv2int k))))
(lemma right_wrap ((x Int)) (= (int2bv 4 (+ x 16)) (int2bv 4 x)))
(lemma wrong_wrap ((x Int)) (= (int2bv 4 (+ x 8)) (int2bv 4 x)))
(lemma right_real ((x Real)) (<= (to_int x) x))
(lemma wrong_real ((x Real)) (= (to_int x) x))
"""


def ask(script: Path, seconds: float) -> str:
    """"unsat", "sat", "unknown", "timeout", or what cvc5 has against the script."""
    try:
        done = run("cvc5", "--fp-exp", script, status=None, timeout=seconds)
    except subprocess.TimeoutExpired:
        return "timeout"
    return done.stdout.strip() if done.returncode == 0 else f"error: {done.stdout}{done.stderr}"


def verify(rules: Path, *options: object, status: int = 0) -> str:
    cache = os.environ.get("SKERRY_CACHE") or BUILD / "skerry-cache"
    return run(SKERRY, "verify", rules, "--cache", cache, *options, status=status,
               timeout=3600).stdout


def some_rules(rules: Path, count: int, chance: random.Random) -> list[str]:
    """Options that choose a sample, as writing every script takes minutes."""
    names = sorted({rule["name"] for rule in json.loads(verify(rules, "--json"))["rules"]
                    if not rule["helper"] and rule["obligations"] <= 100})
    return [f"--only={name}" for name in chance.sample(names, min(count, len(names)))]


def export(rules: Path, folder: Path, *options: object, status: int = 0) -> list[Path]:
    said = verify(rules, "--smtlib", folder, *options, status=status)
    scripts = sorted(folder.iterdir())
    assert scripts and f"{len(scripts)} obligations written" in said, said
    return scripts


def check_pairs(folder: Path) -> None:
    """The scripts say what the rules do: a wrong rule's has a solution."""
    (folder / "pairs.rules").write_text(PAIRS)
    scripts = [script for script in export(folder / "pairs.rules", folder / "pairs", status=1)
               if "right_" in script.name or "wrong_" in script.name]
    assert len(scripts) == PAIRS.count(" right_") + PAIRS.count(" wrong_")
    for script in scripts:
        answer = ask(script, 120)
        assert answer == ("sat" if "wrong_" in script.name else "unsat"), f"{script.name}: {answer}"
    print(f"cvc5 finds each of {len(scripts) // 2} planted wrong rules, and proves its twin")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=SHIPPED, help="rule sets")
    parser.add_argument("--sample", type=int, help="scripts of each rule set (default: all)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=10, help="for each script")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    if not shutil.which("cvc5"):
        print("skipped: cvc5 is not installed")
        return SKIPPED
    faults = 0
    with tempfile.TemporaryDirectory(prefix="skerry-cvc5-") as folder:
        check_pairs(Path(folder))
        for i, rules in enumerate(options.files):
            chance = random.Random(options.seed)
            only = some_rules(rules, options.sample, chance) if options.sample else []
            scripts = export(rules, Path(folder) / str(i), *only)
            # The first line names the rule and its types.
            by_text = {script.read_text().split("\n", 1)[1]: script for script in scripts}
            distinct = list(by_text.values())
            chosen = chance.sample(distinct, min(options.sample or len(distinct), len(distinct)))
            with ThreadPoolExecutor(options.jobs) as pool:
                answers = list(pool.map(lambda script: ask(script, options.seconds), chosen))
            for script, answer in zip(chosen, answers):
                if answer not in ("unsat", "unknown", "timeout"):
                    print(f"FAULT: {script.read_text().splitlines()[0][2:]}: {answer}")
                    faults += 1
            faults += "unsat" not in answers
            counts = Counter(answer.split(":")[0] for answer in answers)
            print(f"{rules}: {len(scripts)} scripts, {len(distinct)} distinct,",
                  f"{len(chosen)} tried:", dict(counts.most_common()), flush=True)
    return 1 if faults else 0


sys.exit(main())
