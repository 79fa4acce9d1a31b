"""`skerry init`, and the commands that it prints."""

import os
import resource
import unittest

from copies import PROOFS, install
from harness import SKERRY, ScratchCase, run
from pages import blocks


class NewProject(ScratchCase):
    def test_it_builds_proves_and_tests_at_once(self):
        folder = self.scratch / "l'été $HOME"
        advice = run(install(self.scratch) / "bin" / "skerry", "init", folder.name,
                     cwd=self.scratch).stdout
        environment = {**os.environ, "SKERRY_CACHE": str(PROOFS)}
        done = run("sh", "-ec", advice.split("\n", 1)[1], cwd=self.scratch, env=environment)
        self.assertIn("6 rules: 6 proved", done.stderr)
        self.assertIn("100% tests passed, 0 tests failed out of 2", done.stdout)
        run(SKERRY, "fmt", "--check", folder)
        program = folder / "build" / "simplifier"
        self.assertEqual(run(program, "(sub (mul 2 -3) 1)").stdout, "; fold.mul\n; fold.sub\n-7\n")
        for text in ("", "(add 1", "(lit 1)", "(div 1 2)", "x y", "(add " * 2000):
            self.assertIn("simplifier: ", run(program, text, status=1).stderr)

        with open(folder / "simplify.rules", "a") as rules:
            rules.write("(rule wrong (simplify (sub x _)) x)\n")
        done = run("cmake", "--build", folder / "build", status=2, env=environment)
        self.assertIn("'wrong' is refuted", done.stderr)

    def test_its_readme_with_a_skerry_that_is_not_installed(self):
        run(SKERRY, "init", self.scratch)
        script = "".join(block.text for block in blocks((self.scratch / "README.md").read_text()))
        done = run("sh", "-ec", script, cwd=self.scratch,
                   env={**os.environ, "PATH": f"{SKERRY.parent}:{os.environ['PATH']}",
                        "SKERRY_CACHE": str(PROOFS)})
        self.assertRegex(done.stdout,
                         r"(?s)100% tests.*\(shl x 3\).*6 proved.*is false, with k = 6")
        self.assertTrue((self.scratch / "report.html").exists())

    def test_nothing_is_overwritten_or_left_half_written(self):
        self.write("main.cpp", "mine")
        self.assertIn("main.cpp' exists", run(SKERRY, "init", self.scratch, status=2).stderr)
        run(SKERRY, "init", self.scratch / "main.cpp", status=2)
        run(SKERRY, "init", self.scratch / "new", status=2,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertEqual([path.read_text() for path in self.scratch.iterdir()], ["mine"])


unittest.main()
