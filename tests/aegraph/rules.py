"""The shipped rules are all proved, draw no warning, and do what their examples say."""

import json
import re
import unittest

from harness import SKERRY, SOURCE, ScratchCase, run

RULES = SOURCE / "rules" / "opt" / "midend.rules"
EXAMPLES = SOURCE / "tests" / "aegraph" / "examples.rules"


class ShippedRules(ScratchCase):
    def test_all_are_proved_without_a_warning(self):
        done = run(SKERRY, "verify", RULES, "--json", "--deny-warnings")
        rules = [rule for rule in json.loads(done.stdout)["rules"] if "opt/" in rule["file"]]
        self.assertGreaterEqual(len(rules), 150)
        self.assertEqual([rule["name"] for rule in rules if rule["state"] != "proved"], [])

    def test_examples(self):
        done = run(SKERRY, "test", "--untested", EXAMPLES)
        self.assertRegex(done.stdout, r"^\d{3,} passed, 0 failed, 0 rules untested\n$")

    def test_a_rule_without_an_example_is_named_and_given_one(self):
        text = """(import clif)
            (rule tested (simplify (ineg ty (ineg ty x))) x)
            (rule bare (simplify (ineg ty (ineg ty x))) (bnot ty (bnot ty x)))
            (test (simplify (ineg $I8 (ineg $I8 x))) x)"""
        done = run(SKERRY, "test", "--untested", self.write("a.rules", text), status=1)
        self.assertEqual(re.findall(r"no test fires the rule '(\w+)'", done.stderr), ["bare"])
        text += re.search(r"this would: (.*)", done.stderr)[1]
        run(SKERRY, "test", "--untested", self.write("a.rules", text))

    def test_every_file_is_imported(self):
        text = "".join(path.read_text() for path in RULES.parent.glob("*.rules"))
        imported = set(re.findall(r'\(import "(\S+)"\)', text))
        self.assertEqual({path.name for path in RULES.parent.glob("*.rules")} - imported,
                         {RULES.name})


unittest.main()
