"""The guides' excerpts are the examples' real text, and the workflow's commands work."""

import json
import os
import re
import shutil
import textwrap
import unittest

from harness import SKERRY, SOURCE, ScratchCase, run

WORKFLOW = (SOURCE / "examples" / "ci" / "verify.yml").read_text()


def is_excerpt(block, path):
    lines = (SOURCE / path).read_text().splitlines(keepends=True)
    count = block.count("\n")
    return any(textwrap.dedent("".join(lines[i:i + count])) == block for i in range(len(lines)))


class Guides(ScratchCase):
    def test_excerpts(self):
        for name in ("tutorial.md", "embedding.md", "ci.md"):
            page = (SOURCE / "docs" / name).read_text()
            blocks = re.findall(r"(?:<!-- (\w+): (\S+) -->\n)?```(\w+)\n(.*?)```", page, re.S)
            self.assertTrue(blocks)
            for mark, path, language, block in blocks:
                if mark == "excerpt":
                    self.assertTrue(is_excerpt(block, path), f"{name} differs from {path}:\n{block}")
                    self.assertFalse(is_excerpt(block.replace("e", "E"), path))
                elif mark != "file":
                    self.assertIn(language, ("console", "sh", "text"), f"nothing tests:\n{block}")

    def run_shards(self, added_rule=""):
        """Runs each job of the matrix in a checkout of its own, and merges their caches."""
        rules = re.search(r"RULES: (\S+)", WORKFLOW)[1]
        shards = json.loads(re.search(r"shard: (\[.*\])", WORKFLOW)[1])
        script = " && ".join(re.findall(r"run: (skerry .*)", WORKFLOW))
        jobs = []
        for shard in shards:
            checkout = self.scratch / str(shard)
            shutil.copytree((SOURCE / rules).parent, (checkout / rules).parent)
            with open(checkout / rules, "a") as file:
                file.write(added_rule)
            done = run("sh", "-c", script, cwd=checkout, status=None,
                       env={"PATH": f"{SKERRY.parent}:{os.defpath}", "RULES": rules,
                            "SHARD": f"{shard}/{len(shards)}"})
            sarif = json.loads((checkout / "rules.sarif").read_text())
            jobs.append((done.returncode, done.stdout, sarif["runs"][0]["results"]))
            shutil.copytree(checkout / "proofs", self.scratch / "merged", dirs_exist_ok=True)
        return rules, jobs

    def test_the_shards_prove_everything_between_them(self):
        rules, jobs = self.run_shards()
        self.assertEqual([(status, results) for status, _, results in jobs], [(0, [])] * len(jobs))
        self.assertIn("(0 checked now",
                      run(SKERRY, "verify", SOURCE / rules, "--cache", self.scratch / "merged").stdout)

    def test_a_wrong_rule_fails_one_shard(self):
        rules, jobs = self.run_shards("(rule wrong (simplify (Or x (Not x))) (Boolean true))\n")
        [(status, shown, results)] = [job for job in jobs if job[0] != 0]
        self.assertEqual(status, 1)
        self.assertRegex(shown, rf"::error file={rules},line=\d+.*'wrong' is refuted")
        self.assertIn("'wrong' is refuted", results[0]["message"]["text"])


unittest.main()
