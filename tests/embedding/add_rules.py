"""`skerry_add_rules`, from an installation that has been moved."""

import unittest

from copies import install
from harness import CXX, ScratchCase, run
from projects import Project

HEAD = """cmake_minimum_required(VERSION 3.20)
project(User LANGUAGES CXX)
find_package(Skerry 0.1 REQUIRED)
"""

EXTERN = """(decl pure scale (u32) u32)
(extern constructor scale scale)
(decl answer (u32) u32)
(rule (answer x) (scale x))
"""


class AddRules(ScratchCase):
    def setUp(self):
        super().setUp()
        self.prefix = install(self.scratch)
        self.project = Project(self.scratch / "mon projet é")

    def add(self, name, text):
        self.write(f"{self.project.source.name}/{name}", text)

    def configure(self, text, **options):
        self.add("CMakeLists.txt", HEAD + text)
        return self.project.configure(f"-DCMAKE_PREFIX_PATH={self.prefix}", **options)

    def answer(self):
        return run(self.project.binary / "user", status=None).returncode

    def follow_edits(self, generator):
        project = self.project
        imported = "sous dossier/réponse.rules"
        self.add("mes règles.rules", '(import core)\n(import "sous dossier/réponse.rules")\n')
        self.add(imported, "(decl answer () u8)\n(spec (answer) (provide (bvult result 50)))\n"
                           "(rule small (answer) 41)\n")
        self.add("main.cpp", '#include "made/rules.hpp"\nstruct Host {};\n'
                             "int main() { Host host; return my::rules::answer(host); }\n")
        self.configure("""
            add_library(matchers INTERFACE)
            skerry_add_rules(TARGET matchers FILES "mes règles.rules" OUTPUT made/rules.hpp
                             NAMESPACE my::rules)
            add_executable(user main.cpp)
            target_link_libraries(user PRIVATE matchers)""", generator=generator)
        project.build()
        self.assertEqual(self.answer(), 41)
        self.assertNotIn("Proving", project.build())

        project.edit(imported, "41", "42")
        project.build()
        self.assertEqual(self.answer(), 42)

        project.edit(imported, "42)", "42) ; Only a comment.")
        shown = project.build()
        self.assertIn("Proving", shown)
        self.assertNotIn("Building", shown)

        project.edit(imported, "42", "99")
        for _ in range(2):
            self.assertRegex(project.build(succeeds=False),
                             r"réponse.rules:3:\d+: error: rule 'small' is refuted(.*\n)+.*\(99\)")

        # An import that is new is followed, and one that is gone is forgotten.
        project.edit(imported, "99", "43")
        (project.source / imported).rename(project.source / "other.rules")
        project.edit("mes règles.rules", imported, "other.rules")
        project.build()
        project.edit("other.rules", "43", "44")
        project.build()
        self.assertEqual(self.answer(), 44)

    def test_ninja_follows_edits(self):
        self.follow_edits("Ninja")
        (self.project.binary / "matchers.rules" / "made" / "rules.hpp").unlink()
        self.assertIn("Proving", self.project.build())
        self.assertIn("no work to do", self.project.build())

    def test_make_follows_edits(self):
        self.follow_edits("Unix Makefiles")

    def test_no_verify_and_options(self):
        self.add("a.rules", "(decl f () u8)\n(spec (f) (provide (= result 1)))\n(rule (f) 2)\n")
        self.configure("add_library(user INTERFACE a.rules)\n"
                       "skerry_add_rules(TARGET user FILES a.rules NO_VERIFY\n"
                       "                 OPTIONS --line-directives)")
        self.project.build()
        header = (self.project.binary / "user.rules" / "a.rules.hpp").read_text()
        self.assertIn("NOT VERIFIED", header)
        self.assertIn("#line 3", header)

    def test_wrong_arguments(self):
        for arguments, message in [
                ("TARGET user", "needs TARGET and FILES"),
                ("user FILES a.rules", "unknown argument 'user'"),
                ("TARGET nobody FILES a.rules", "no target 'nobody'"),
                ("TARGET user FILES a.rules NAMESPACE", "NAMESPACE needs a value"),
                ("TARGET user FILES a.rules OUTPUT /a.hpp", "not an absolute path"),
                ("TARGET user FILES a.rules)\nskerry_add_rules(TARGET user FILES b/a.rules",
                 "give another OUTPUT")]:
            shown = self.configure(f"add_library(user INTERFACE)\nskerry_add_rules({arguments})",
                                   status=1)
            self.assertIn(message, shown)

    def test_a_missing_or_mistyped_extern_is_one_short_error(self):
        run(self.prefix / "bin" / "skerry", "gen", "--no-verify", self.write("a.rules", EXTERN),
            "-o", self.scratch / "a.hpp")
        for compiler in (CXX, "clang++-19"):
            for member in ("", "const char* scale(unsigned);", "unsigned long scale(unsigned);",
                           "unsigned scale(unsigned, int);"):
                source = self.write("a.cpp", f'#include "a.hpp"\nstruct Host {{ {member} }};\n'
                                             "static_assert(rules::Context<Host>);\n")
                shown = run(compiler, "-std=c++20", "-fsyntax-only", source, status=1).stderr
                self.assertEqual(shown.count("error:"), 1, shown)
                self.assertIn("ctx.scale(", shown)
                self.assertLess(shown.count("\n"), 25, shown)


unittest.main()
