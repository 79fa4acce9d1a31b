"""One instruction set's rules are all proved, cover every input, and say what they trust."""

import json
import os
import re
import shutil
import sys
import unittest

from harness import SKERRY, SOURCE, ScratchCase, run

ISA = sys.argv.pop(1)


class Proofs(ScratchCase):
    def verify(self, *options: str, root=SOURCE):
        # The build has filled this cache.
        cache = os.environ.get("SKERRY_CACHE", self.scratch / "cache")
        return run(SKERRY, "verify", root / f"isa/{ISA}/lower/lower.rules", "--cache", cache,
                   *options)

    def test_every_rule_is_proved_and_every_input_has_one(self):
        done = self.verify("--json", "--uncovered")
        rules = json.loads(done.stdout)["rules"]
        self.assertGreater(len(rules), 200)
        self.assertEqual([rule["name"] for rule in rules if rule["state"] != "proved"], [])
        self.assertNotIn("warning", done.stderr)

    def test_what_cannot_be_stated_is_listed(self):
        listed = re.findall(r"trusted (\w+) '([^']+)'", self.verify("--trusted").stdout)
        self.assertEqual({name for kind, name in listed if kind == "unstated"},
                         {"call", "call_indirect", "return", "stack_addr", "func_addr",
                          "symbol_value", "tls_value"})
        self.assertLessEqual({("extern", "library_divide"), ("extern", "library_to_float"),
                              ("extern", "library_from_float"), ("represent", "$I128")},
                             set(listed))
        self.assertNotIn("assumption", {kind for kind, _ in listed})

    def test_a_missing_rule_is_found(self):
        shutil.copytree(SOURCE / "isa", self.scratch / "isa")
        path = self.scratch / "isa/lower/wide.rules"
        path.write_text(path.read_text().replace("(lower (iabs $I128 x))",
                                                 "(lower (iabs $I128 x @ (ineg _ _)))"))
        gaps = self.verify("--uncovered", "--only", "iabs_wide", root=self.scratch).stderr
        self.assertRegex(gaps, r"(?s)is sure to match 'iabs'.*at ty = \$I128")


if __name__ == "__main__":
    unittest.main()
