"""examples/llvm-plugin: each rule fires in `opt`, and C programs keep their output."""

import json
import re
import shutil
import unittest
from pathlib import Path

from examples import PLUGIN, check_plugin, plugin_host
from harness import BUILD, SKERRY, ScratchCase, run

LIBRARY = BUILD / "tests" / "peephole.so"
ARGUMENTS = ("i8 %x, i8 %y, i8 %z, i1 %c, i1 %d, i16 %h, i32 %w, i64 %q, i128 %big, <2 x i8> %v, "
             "ptr %p")


def read_cases():
    lines = Path(__file__).with_name("llvm_cases.txt").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if line and not line.startswith("#")]
    return [(row[0], row[1], row[-1]) for row in rows]


def function(name, expression):
    """A function that returns the expression, with one instruction for each pair of parentheses."""
    body = []
    expression = f"({expression})"
    while found := re.search(r"\(([^()]*)\)", expression):
        expression = f"{expression[:found.start()]}%t{len(body)}{expression[found.end():]}"
        body.append(found[1])
    types = re.findall(r"<2 x i8>|\bi\d+|\bptr", body[-1])
    result = "i1" if body[-1].startswith("icmp") else types[-1]
    lines = "".join(f"  %t{i} = {text}\n" for i, text in enumerate(body))
    return f"define {result} @{name}({ARGUMENTS}) {{\n{lines}  ret {result} {expression}\n}}\n"


def expression_of(body):
    """The reverse of `function`. An instruction that was left dead is an error."""
    values = dict(re.findall(r"(%\w+) = (.*)", body))
    text = re.search(r"ret .* (\S+)", body)[1]
    unused = set(values) - {text}
    text = values.get(text, text)
    while inner := next((name for name in re.findall(r"%\w+", text) if name in values), None):
        unused.discard(inner)
        text = re.sub(rf"{inner}\b", f"({values[inner]})", text)
    assert not unused, body
    return text


def optimize(text):
    return run("opt-19", f"-load-pass-plugin={LIBRARY}", "-passes=peephole", "-S", "-verify-each",
               "-pass-remarks=peephole", input=text, env=plugin_host(), timeout=60)


class Plugin(ScratchCase):
    def test_each_case(self):
        cases = read_cases()
        done = optimize("".join(function(f"f{i}", case[1]) for i, case in enumerate(cases)))
        bodies = dict(re.findall(r"@(f\d+)\(.*?\{\n(.*?)\}", done.stdout, re.S))
        for i, (rule, before, after) in enumerate(cases):
            with self.subTest(before):
                self.assertEqual(expression_of(bodies[f"f{i}"]), after)
                self.assertIn(rule, re.findall(rf"(\S+) in f{i}$", done.stderr, re.M) or ["-"])

    def test_each_rule_is_proved_and_has_a_case(self):
        rules = PLUGIN / "rules" / "peephole.rules"
        report = json.loads(run(SKERRY, "verify", rules, "--json").stdout)
        self.assertEqual({rule["state"] for rule in report["rules"]}, {"proved"})
        names = {rule["name"] for rule in report["rules"] if "commut" not in rule["name"]}
        self.assertEqual(names, {case[0] for case in read_cases()} - {"-"})
        self.assertGreaterEqual(len(names), 60)

    def test_a_rule_that_forgets_poison_or_undefined_behaviour_is_refuted(self):
        shutil.copy(PLUGIN / "rules" / "llvm.rules", self.scratch)
        wrong = self.write("wrong.rules", """
            (import "llvm.rules")
            (rule a (simplify (select $I1 c x (lit _ 0))) (band $I1 c x))
            (rule b (simplify (sub ty _ true x (lit _ k)))
                  (add ty false true x (lit ty (eval (bvneg k)))))
            (rule c (simplify (mul ty true _ x (lit _ -1))) (sub ty true false (lit ty 0) x))
            (rule d (simplify (lshr ty _ x y)) (lshr ty true x y))
            (rule e (simplify (sub ty _ true (lit _ 0) x)) (sdiv ty false x (lit ty -1)))
            (rule f (simplify (icmp _ (P.sgt) (add _ _ _ x (lit _ 1)) x)) (lit $I1 1))
            (rule g (simplify (select ty (icmp _ (P.eq) x y) x both @ (bor _ _ x y))) both)
            """)
        report = json.loads(run(SKERRY, "verify", wrong, "--json", status=1).stdout)
        states = {rule["name"]: rule["state"] for rule in report["rules"] if len(rule["name"]) == 1}
        self.assertEqual(states, dict.fromkeys("abcdefg", "refuted"))

    def test_unreachable_code_and_loops(self):
        shown = optimize("""
            define i8 @f(i8 %x) {
            entry:
              br label %loop
            loop:
              %i = phi i8 [ %x, %entry ], [ %next, %loop ]
              %next = add i8 %i, 0
              br label %loop
            dead:
              %self = add i8 %self, 0
              ret i8 %self
            }""").stdout
        self.assertIn("[ %i, %loop ]", shown)
        self.assertIn("%self = add i8 %self, 0", shown)

    def test_c_program(self):
        for level in ("-O1", "-O3"):
            self.assertIn("sdiv_minus_one", check_plugin(self, LIBRARY, self.scratch, level))


unittest.main()
