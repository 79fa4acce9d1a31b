"""`skerry fmt`. SKERRY_ISLE_FILES may name one more folder to try it on, such as Cranelift's."""

import os
import random
import re
import shutil
import unittest
from pathlib import Path

from harness import SKERRY, SOURCE, ScratchCase, run

MESSY = """

;; A heading.\t
(import   clif )   (decl  pure f (u8
u8) u8)



(rule zero (simplify
(iadd ty x@( iconst ty k ) y))  ; After code,
                                ; and on.
; Before a guard.
(where (= k 0)) (; in ;)
\ty ; Before a closer.
)
(for (a b) ((1 2)
(3 4))
(fn g ((x bool)) bool (let ((y x))
y)))
(test (simplify (iadd $I32 (iconst $I32 0x11111111) (iadd $I32 (iconst $I32 0x22222222) (iconst $I32 0x33333333)))) x)
(; Two
   lines. ;)"""
TIDY = """;; A heading.
(import clif)
(decl pure f (u8
              u8) u8)

(rule zero (simplify
             (iadd ty x @ (iconst ty k) y))  ; After code,
                                             ; and on.
      ; Before a guard.
      (where (= k 0)) (; in ;)
      y ; Before a closer.
      )
(for (a b) ((1 2)
            (3 4))
  (fn g ((x bool)) bool (let ((y x))
                          y)))
(test (simplify (iadd $I32 (iconst $I32 0x11111111)
                      (iadd $I32 (iconst $I32 0x22222222) (iconst $I32 0x33333333)))) x)
(; Two
   lines. ;)
"""


def contents(text):
    """The words and the comments. A block comment is taken apart, which does no harm."""
    return [part.rstrip() for part in re.findall(r'\(;|;\)|;.*|"[^"\n]*"|[()@]|[^\s()@;]+', text)]


def formatted(text):
    return run(SKERRY, "fmt", "-", input=text).stdout


class Formatting(ScratchCase):
    def test_the_layout(self):
        self.assertEqual(formatted(MESSY), TIDY)
        self.assertEqual(formatted(TIDY), TIDY)
        self.assertEqual(formatted(" \n"), "")

    def test_check_changes_nothing_and_names_the_place(self):
        path = self.write("é.rules", "(import clif)\n(a  b)\n")
        self.assertIn("é.rules:2:4: error", run(SKERRY, "fmt", "--check", path, status=1).stderr)
        self.assertIn("  b", path.read_text())
        run(SKERRY, "fmt", path)
        stamp = path.stat().st_mtime_ns
        run(SKERRY, "fmt", path)
        run(SKERRY, "fmt", "--check", path)
        self.assertEqual((path.read_text(), path.stat().st_mtime_ns),
                         ("(import clif)\n(a b)\n", stamp))

    def test_a_mark_and_line_ends_are_kept(self):
        def saved(text):
            return ("\ufeff" + text.replace("\n", "\r\n")).encode()

        path = self.write("a.rules", saved(MESSY))
        run(SKERRY, "fmt", path)
        self.assertEqual(path.read_bytes(), saved(TIDY))
        run(SKERRY, "fmt", "--check", path)

    def test_a_broken_file_is_left_alone_and_the_others_are_done(self):
        for text in ("(a  (b)", "(a)  )", '(a  "b)', "(a)  (; b", "(a  \0)",
                     "(" * 3000 + ")" * 3000):
            broken, other = self.write("a.rules", text), self.write("sub/b.isle", "(a  b)")
            self.assertIn("a.rules:1:", run(SKERRY, "fmt", self.scratch, status=1).stderr)
            self.assertEqual((broken.read_text(), other.read_text()), (text, "(a b)\n"))

    def test_build_folders_are_passed_over(self):
        self.write("build/CMakeCache.txt", "")
        for name in ("build/a.rules", ".hidden/a.rules", "a.txt"):
            self.write(name, "(a  b)")
        run(SKERRY, "fmt", "--check", self.scratch)

    def check_folder(self, folder):
        copy = shutil.copytree(folder, self.scratch / "copy", dirs_exist_ok=True)
        before = {path: path.read_text() for path in copy.rglob("*")
                  if path.suffix in (".rules", ".isle") and path.is_file()}
        refused = run(SKERRY, "fmt", copy, status=None).stderr
        self.assertEqual(run(SKERRY, "fmt", "--check", copy, status=None).stderr, refused)
        for path, text in before.items():
            self.assertEqual(contents(path.read_text()), contents(text), path)
        print(f"{len(before)} files of {folder.name}; "
              f"{sum(f'{path}:' in refused for path in before)} are ill formed")
        self.assertTrue(before)

    def test_other_peoples_files(self):
        data, more = os.environ.get("SKERRY_TEST_DATA"), os.environ.get("SKERRY_ISLE_FILES")
        if not data and not more:
            self.skipTest("there is no SKERRY_TEST_DATA")
        self.check_folder(Path(more) if more else Path(data, "isle"))

    def test_scrambled_rules_mean_the_same(self):
        def header(folder):
            text = run(SKERRY, "gen", folder / "simplify.rules", "--no-verify", "-o", "-").stdout
            return re.sub(r'//.*|\.rules", \d+', "", text)

        choose = random.Random(1).choice
        source = SOURCE / "examples" / "query"
        for path in source.glob("*.rules"):
            text = re.sub(r";.*", "", path.read_text())
            text = re.sub(r"\s+", lambda _: choose([" ", " ", " ", "\t ", "\n", " ;c\n"]), text)
            once = formatted(text)
            self.assertEqual((contents(once), formatted(once)), (contents(text), once))
            self.write(path.name, once)
        self.assertEqual(header(self.scratch), header(source))
        self.assertNotEqual(contents("(a) ; b"), contents("(a) ; c"))


unittest.main()
