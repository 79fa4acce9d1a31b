"""The shipped rules are all proved, draw no warning, and do what their examples say."""

import json
import re
import unittest

from harness import SKERRY, SOURCE, run

RULES = SOURCE / "rules" / "opt" / "opt.rules"


class ShippedRules(unittest.TestCase):
    def test_all_are_proved_without_a_warning(self):
        done = run(SKERRY, "verify", RULES, "--json", "--deny-warnings")
        rules = [rule for rule in json.loads(done.stdout)["rules"] if "opt/" in rule["file"]]
        self.assertGreaterEqual(len(rules), 150)
        self.assertEqual([rule["name"] for rule in rules if rule["state"] != "proved"], [])

    def test_examples(self):
        done = run(SKERRY, "test", RULES)
        self.assertGreater(int(re.search(r"(\d+) passed", done.stdout)[1]), 50)

    def test_every_file_is_imported(self):
        text = "".join(path.read_text() for path in RULES.parent.glob("*.rules"))
        imported = set(re.findall(r'\(import "(\S+)"\)', text))
        self.assertEqual({path.name for path in RULES.parent.glob("*.rules")} - imported,
                         {RULES.name})


unittest.main()
