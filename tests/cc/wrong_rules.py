"""On a copy of the sources, a shipped rule that is made wrong fails the build."""

import json
import os
import shutil
import unittest

from harness import CXX, SKERRY, SOURCE, ScratchCase, run

# Stands for compiler/CMakeLists.txt, so that `skerry` itself is not compiled again.
PREBUILT = """
add_executable(Skerry::skerry IMPORTED GLOBAL)
set_target_properties(Skerry::skerry PROPERTIES IMPORTED_LOCATION ${PROJECT_SOURCE_DIR}/bin/skerry)
"""

# The target that generates the header; a rule in it; its file; its text, and a wrong text.
FAULTS = [
    ("skerry_aegraph_generated_opt_hpp", "add_sub", "rules/opt/algebra.rules",
     "(iadd ty (isub ty x y) y)) (subsume x)", "(iadd ty (isub ty x y) y)) (subsume y)"),
    ("skerry_x86_64_generated_x86_64_hpp", "ineg", "isa/x86_64/lower/integer.rules",
     "(ineg (Word) x)) (neg_r x)", "(ineg (Word) x)) (not_r x)"),
]


class WrongRules(ScratchCase):
    def setUp(self):
        super().setUp()
        # The main build has proved the rules that are not changed here.
        self.cache = os.environ.get("SKERRY_CACHE", self.scratch / "cache")

    def configure_a_copy(self):
        self.copy = self.scratch / "copy"
        self.build = self.scratch / "build"
        for folder in ("cmake", "support", "dsl", "rules", "runtime", "isa"):
            shutil.copytree(SOURCE / folder, self.copy / folder)
        shutil.copy(SOURCE / "CMakeLists.txt", self.copy)
        self.write("copy/compiler/CMakeLists.txt", PREBUILT)
        # The program finds its libraries from its own folder.
        (self.copy / "bin").mkdir()
        shutil.copy(SKERRY, self.copy / "bin")
        (self.copy / "share/skerry").mkdir(parents=True)
        (self.copy / "share/skerry/rules").symlink_to(self.copy / "rules")
        run("cmake", "-S", self.copy, "-B", self.build, "-G", "Ninja", "-DSKERRY_TESTS=OFF",
            "-DSKERRY_INSTALL=OFF", f"-DSKERRY_CACHE_DIR={self.cache}",
            f"-DCMAKE_CXX_COMPILER={CXX}")

    def test_a_wrong_rule_stops_the_build(self):
        self.configure_a_copy()
        needed = run("ninja", "-C", self.build, "-t", "commands", "skerry-cc").stdout
        for target, rule, name, right, wrong in FAULTS:
            with self.subTest(rule):
                self.assertIn(run("ninja", "-C", self.build, "-t", "commands", target).stdout,
                              needed)
                run("ninja", "-C", self.build, target)
                path = self.copy / name
                text = path.read_text()
                line = text[:text.index(right)].count("\n") + 1
                path.write_text(text.replace(right, wrong))
                # A failed build must not count as done the next time.
                for _ in range(2):
                    log = run("ninja", "-C", self.build, target, status=1).stdout
                    self.assertRegex(log, rf"{name}:{line}:\d+: error: rule '{rule}' is refuted")
                    self.assertRegex(log, r"\bx\b.*0x[0-9a-f]+")
                    self.assertEqual(log.count("is refuted"), 1)
                path.write_text(text)

    def test_no_shipped_rule_is_assumed(self):
        for rules in (SOURCE / "rules/opt/midend.rules", *SOURCE.glob("isa/*/lower/lower.rules")):
            with self.subTest(rules):
                report = run(SKERRY, "verify", rules, "--json", "--cache", self.cache).stdout
                self.assertEqual({rule["state"] for rule in json.loads(report)["rules"]},
                                 {"proved"})


unittest.main()
