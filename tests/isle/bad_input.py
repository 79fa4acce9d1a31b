"""Bad input, and input at the limits: a clear answer, and quickly."""

import os
import re
import resource
import subprocess
import unittest

import harness
import headers

CLEAN = """;; A café's rules.
(type Hue (enum R G))
(decl partial f (Hue u8) u8)
(rule (f (Hue.R) n)
      n)
(rule named (f (Hue.G) 7) 1) ; the last line
"""


def limit_time():
    """Far more than any of these needs. It counts processor time, so load does not matter."""
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def nested(head, depth, inner):
    return f"({head} " * depth + inner + ")" * depth


class Case(harness.ScratchCase):
    def skerry(self, *arguments, status=0):
        return harness.run(harness.SKERRY, *arguments, status=status, cwd=self.scratch,
                           preexec_fn=limit_time)

    def refused(self, rules, message):
        self.write("bad.rules", rules)
        self.assertRegex(self.skerry("check", "bad.rules", status=1).stderr,
                         rf"^\S+\.rules:\d+:\d+: error: .*{message}")

    def header(self, rules):
        self.write("in.rules", rules)
        return self.skerry("gen", "--no-verify", "in.rules", "-o", "-").stdout


class Limits(Case):
    STEP = ("(decl partial f (u8) u8) (decl pure s (u8) u8)"
            "(extern extractor s unwrap) (extern constructor s wrap)\n")

    def test_nesting_past_the_limit(self):
        for rules in (f"(rule (f {nested('s', 20_000, 'x')}) x)",
                      f"(rule (f x) {nested('s', 20_000, 'x')})",
                      f"(spec (f x) (provide {nested('not', 20_000, 'true')}))",
                      "(rule (f " + "".join(f"x{i} @ " for i in range(20_000)) + "_) 1)",
                      "(" * 1_000_000):
            self.refused(self.STEP + rules, "limit of 2000")

    def test_nesting_within_the_limit_compiles(self):
        path = self.write("deep.rules", self.STEP + f"(rule (f {nested('s', 1990, 'x')})"
                          f"{nested('s', 1990, 'x')})")
        headers.compile_cleanly(headers.instantiate([path], self.scratch, "deep")[0], self.scratch)

    def test_nested_comments(self):
        self.assertEqual(self.header(CLEAN + "(;" * 100_000 + ";)" * 100_000), self.header(CLEAN))
        self.refused("(;" * 100_000, "never closed")

    def test_many_unclosed_lists(self):
        self.refused("(decl f\n" * 1900 + " x" * 500_000, "never closed")

    def test_macros_that_double(self):
        macros = "".join(f"(decl m{i + 1} (u8) u8) (extractor (m{i + 1} x) (m{i} (m{i} x)))"
                         for i in range(60))
        self.refused(f"{self.STEP} (decl m0 (u8) u8) (extractor (m0 x) (s x)) {macros}"
                     "(rule (f (m60 x)) x)", "exceeds the limit")

    def test_the_widest_rule(self):
        row = f"(type Row (struct{' u8' * 130})) (type Table (struct{' Row' * 130}))"
        pattern = f"(Table{(' (Row' + ' 1' * 130 + ')') * 130})"
        rules = f"{row} (decl partial f (Table) u8) (rule (f {pattern}) 1)"
        self.assertIn("rule_f", self.header(rules))

    def test_conversions_that_never_end(self):
        self.refused("(type A (enum X)) (type B (enum Y)) (decl c (B) B) (extern constructor c c)"
                     "(convert A B c) (decl f (A) B) (rule (f a) a)", "exceeds the limit")

    def test_too_many_alternatives(self):
        self.refused(f"(decl partial f ({' u8' * 40}) u8) (rule (f{' (or 0 1)' * 40}) 1)",
                     "limit of 1024")

    def test_too_many_orders(self):
        pattern = "x"
        for _ in range(30):
            pattern = f"(iadd $I8 _ {pattern})"
        self.refused(f"(import clif) (rule (simplify {pattern}) x)", "limit of 1024")

    def test_too_many_repetitions(self):
        loops = "".join(f"(for x{i} (1 2 3 4 5 6 7 8 9) " for i in range(12))
        self.refused(loops + "(decl f () u8)" + ")" * 12, "limit of 100000")

    def test_many_rules_that_all_overlap(self):
        self.refused("(decl f (u8) u8)" + "(rule (f _) 1)\n" * 20_000, "overlaps")

    def test_many_unknown_names(self):
        rules = "".join(f"(decl f{i} (u8) u8) (rule (f{i} x) (g{i} x))\n" for i in range(20_000))
        self.refused(rules, "unknown term")

    def test_many_rules_give_small_functions(self):
        rules = "".join(f"(rule (f (half {i % 50}) {i // 50}) {i % 200})\n" for i in range(10_000))
        header = self.header("(decl half (u8) u8) (extern extractor half half)"
                             f"(decl multi f (u8 u8) u8)\n{rules}")
        functions = re.findall(r"^template .*?^}", header, re.M | re.S)
        self.assertGreater(len(functions), 10_000)
        self.assertLess(max(function.count("\n") for function in functions), 1500)


class Files(Case):
    def test_import_cycle(self):
        self.write("other.rules", '(import "bad.rules")')
        self.refused('(import "other.rules")',
                     "cycle: bad.rules imports other.rules imports bad.rules")
        self.refused('(import "bad.rules")', "import cycle")

    def test_imports_too_deep(self):
        for i in range(250):
            self.write(f"{i}.rules", f'(import "{i + 1}.rules")')
        self.refused('(import "0.rules")', "limit of 200")

    def test_binary_file(self):
        self.refused(harness.SKERRY.read_bytes(), "binary file")

    def test_directory_and_missing_file(self):
        (self.scratch / "folder").mkdir()
        self.assertIn("'folder': Is a directory", self.skerry("check", "folder", status=2).stderr)
        self.assertIn("'gone': No such file", self.skerry("check", "gone", status=2).stderr)
        self.refused('(import "folder")', "Is a directory")

    def test_huge_file(self):
        os.truncate(self.write("huge.rules", ""), 1 << 30)
        self.assertIn("256 MiB", self.skerry("check", "huge.rules", status=2).stderr)

    def test_empty_file(self):
        self.assertIn("concept Context", self.header(""))

    def test_files_as_people_save_them(self):
        expected = self.header(CLEAN)
        self.assertIn('"named", "in.rules", 6', expected)
        for name, contents in {
                "BOM": CLEAN.encode("utf-8-sig"), "Latin-1": CLEAN.encode("latin-1"),
                "UTF-16": CLEAN.encode("utf-16"), "CRLF": CLEAN.replace("\n", "\r\n"),
                "CR": CLEAN.replace("\n", "\r"), "tabs": CLEAN.replace("      ", "\t"),
                "no last line end": CLEAN.rstrip()}.items():
            with self.subTest(name):
                self.assertEqual(self.header(contents), expected)

    def test_typographic_characters_are_named(self):
        for character in "\u00a0\u200b\u201c\u2212\u3000\ufeff":
            self.refused(CLEAN.replace(") n)", f") {character}n)"), rf"U\+{ord(character):04X}")

    def test_a_path_stays_text(self):
        path = self.write('é "*/ ??/\\\n.rules'.replace("/", "|"), CLEAN)
        self.skerry("gen", "--no-verify", "--line-directives", path, "-o", "out.hpp")
        headers.compile_cleanly('#include "out.hpp"\n', self.scratch)


class Output(Case):
    def setUp(self):
        super().setUp()
        self.command = [harness.SKERRY, "gen", "--no-verify", self.write("in.rules", CLEAN), "-o"]

    def test_full_disk(self):
        self.assertIn("No space left", harness.run(*self.command, "/dev/full", status=2).stderr)

    def test_a_failed_write_keeps_the_old_file(self):
        old = self.write("out.hpp", "old")
        done = harness.run(*self.command, old, status=2, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (1000, 1000)))
        self.assertIn("cannot write", done.stderr)
        self.assertEqual(old.read_text(), "old")
        self.assertEqual(sorted(os.listdir(self.scratch)), ["in.rules", "out.hpp"])

    def test_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([*self.command, "-"], stdout=writer, stderr=subprocess.PIPE,
                              text=True, check=False)
        os.close(writer)
        self.assertEqual(done.returncode, 2)
        self.assertIn("Broken pipe", done.stderr)

    def test_missing_folder(self):
        done = harness.run(*self.command, self.scratch / "gone" / "out.hpp", status=2)
        self.assertIn("No such file", done.stderr)

    def test_the_input_is_not_overwritten(self):
        harness.run(*self.command, self.scratch / "in.rules", status=2)
        self.assertEqual((self.scratch / "in.rules").read_text(), CLEAN)

    def test_an_unchanged_header_is_not_touched(self):
        out = self.scratch / "out.hpp"
        harness.run(*self.command, out)
        os.utime(out, (1, 1))
        harness.run(*self.command, out)
        self.assertEqual(out.stat().st_mtime, 1)


if __name__ == "__main__":
    unittest.main()
