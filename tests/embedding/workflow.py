"""examples/ci/verify.yml: its `skerry` commands, run as its jobs would run them."""

import json
import os
import re
import shutil
import unittest

from harness import SKERRY, SOURCE, ScratchCase, run

WORKFLOW = (SOURCE / "examples" / "ci" / "verify.yml").read_text()
PROVE, KEEP = (" && ".join(re.findall(r"run: (skerry .*)", job))
               for job in WORKFLOW.split("  keep:"))
PATH = f"{SKERRY.parent}:{os.defpath}"


class Workflow(ScratchCase):
    def run_shards(self, added_rule=""):
        """Runs each job of the matrix in a checkout of its own, and merges their caches."""
        rules = re.search(r"RULES: (\S+)", WORKFLOW)[1]
        shards = json.loads(re.search(r"shard: (\[.*\])", WORKFLOW)[1])
        jobs = []
        for shard in shards:
            checkout = self.scratch / str(shard)
            shutil.copytree((SOURCE / rules).parent, (checkout / rules).parent)
            with open(checkout / rules, "a") as file:
                file.write(added_rule)
            done = run("sh", "-c", PROVE, cwd=checkout, status=None,
                       env={"PATH": PATH, "RULES": rules, "SHARD": f"{shard}/{len(shards)}"})
            sarif = json.loads((checkout / "rules.sarif").read_text())
            jobs.append((done.returncode, done.stdout, sarif["runs"][0]["results"]))
            shutil.copytree(checkout / "proofs", self.scratch / "proofs", dirs_exist_ok=True)
        return rules, jobs

    def test_the_shards_prove_everything_between_them(self):
        rules, jobs = self.run_shards()
        self.assertEqual([(status, results) for status, _, results in jobs], [(0, [])] * len(jobs))
        last = run("sh", "-c", KEEP, cwd=self.scratch, env={"PATH": PATH, "RULES": SOURCE / rules})
        self.assertIn("(0 checked now", last.stderr)
        self.assertIn("verdict passed", (self.scratch / "report.html").read_text())

    def test_a_wrong_rule_fails_one_shard(self):
        rules, jobs = self.run_shards("(rule wrong (simplify (Or x (Not x))) (Boolean true))\n")
        [(status, shown, results)] = [job for job in jobs if job[0] != 0]
        self.assertEqual(status, 1)
        self.assertRegex(shown, rf"::error file={rules},line=\d+.*'wrong' is refuted")
        self.assertIn("'wrong' is refuted", results[0]["message"]["text"])


unittest.main()
