"""`skerry lsp` while rules are written: diagnostics, verdicts, and the protocol itself."""

import json
import re
import unittest

from editor import Editor, edited
from harness import SKERRY, SOURCE, ScratchCase, run

RULES = """(import clif)

(rule zero (simplify (iadd ty x (iconst ty 0))) x)  ; é😀
(rule twice (simplify (iadd ty x x)) (ishl ty x (iconst $I8 1)))
(for operator (band bor)
  (rule same (simplify (operator _ x x)) x))
"""
# No encoding decides this within any budget that a test would wait for.
HARD = """(lemma factors ((a (bv 128)) (b (bv 128)))
  (or (bvule a 1) (bvule b 1) (bvugt (bvor a b) 0xffffffffffffffff)
      (!= (bvmul a b) 0x7fffffffffffffffffffffffffffffff)))
"""


class Case(ScratchCase):
    def start(self, *options, **settings):
        editor = self.editor = Editor(self.scratch, "--cache", self.scratch / ".proofs", *options,
                                      settings=settings)
        self.addCleanup(lambda: self.assertEqual(editor.close(), 0))
        return editor

    def open(self, text=RULES, name="mes règles/a #1.rules"):
        path = self.write(name, "")
        self.start().open(path, text)
        return path

    def messages(self, path):
        return [entry["message"] for entry in self.editor.diagnostics(path)]


class Verdicts(Case):
    def test_an_edit_gets_its_counterexample_and_the_fix_clears_it(self):
        path = self.open()
        editor = self.editor
        self.assertEqual(editor.verdict(path, "rule same"), "2 proved")
        self.assertEqual(editor.hints(path), {2: "proved", 3: "proved", 5: "2 proved"})
        self.assertEqual(self.messages(path), [])

        editor.replace(path, "(iconst $I8 1)", "(iconst $I8 2)")
        found = editor.wait_for(path, "rule 'twice' is refuted")
        self.assertEqual(found["range"]["start"], {"line": 3, "character": 1})
        x, left, right = (int(re.search(rf"(?m)^{name} += (0x\w+)", found["message"])[1], 16)
                          for name in ("x", "left", "right"))
        self.assertEqual((left, right), (2 * x % 256, 4 * x % 256))
        self.assertEqual(editor.verdict(path, "rule twice"), "refuted")

        editor.replace(path, "(iconst $I8 2)", "(iconst $I8 1)")
        self.assertEqual(editor.verdict(path, "rule twice"), "proved")
        self.assertEqual(self.messages(path), [])
        hover = editor.ask("textDocument/hover", editor.at(path, "rule tw|ice"))
        self.assertIn("twice is proved at ty = $I8", hover["contents"]["value"])
        self.assertEqual(editor.warnings, [])

    def test_a_counterexample_moves_with_its_rule_and_never_blinks(self):
        path = self.open(RULES.replace("(iconst $I8 1)", "(iconst $I8 2)"))
        self.editor.wait_for(path, "refuted")
        self.editor.replace(path, "\n\n", "\n\n\n\n")
        self.editor.wait(lambda: self.editor.diagnostics(path) is not None)
        self.assertEqual([d["range"]["start"]["line"] for d in self.editor.diagnostics(path)], [5])

    def test_a_changed_meaning_refutes_a_rule_in_another_file(self):
        ir, rules = (self.write(name, (SOURCE / "examples/starter" / name).read_text())
                     for name in ("ir.rules", "simplify.rules"))
        editor = self.start()
        editor.open(rules)
        editor.open(ir)
        self.assertEqual(editor.verdict(rules, "sub_self"), "proved")
        editor.replace(ir, "(bvsub x y)", "(bvor x y)")
        editor.wait_for(rules, "'sub_self' is refuted")
        editor.tell("textDocument/didClose", {"textDocument": {"uri": ir.as_uri()}})
        editor.wait(lambda: self.messages(rules) == [])

    def test_a_hard_proof_holds_nothing_up(self):
        path = self.write("a.rules", RULES + HARD)
        editor = self.start("--budget", 4_000_000_000)
        editor.open(path)
        editor.wait(lambda: "proving..." in editor.hints(path).values())
        editor.replace(path, "0))) x)", "1))) x)")
        editor.wait_for(path, "'zero' is refuted")
        self.assertEqual(editor.hints(path)[6], "proving...")


class HalfWritten(Case):
    def test_each_kind_of_error_shows_beside_the_others(self):
        path = self.open(RULES + """(rule open (simplify (isub ty x
(rule sorts (simplify (ineg _ x)) (inot x))
(rule types (simplify (bnot $I8 x)) (uextend $I16 x))
(rule wrong (simplify (bxor _ x x)) x)
""")
        for words, line in (("never closed", 6), ("unknown term 'inot'", 7), ("$I16", 8),
                            ("'wrong' is refuted", 9)):
            self.assertEqual(self.editor.wait_for(path, words)["range"]["start"]["line"], line)
        self.assertEqual(self.editor.verdict(path, "rule twice"), "proved")
        self.assertEqual(len(self.messages(path)), 4)

    def test_a_broken_declaration_leaves_no_trail(self):
        path = self.open("(decl f (u8) u8\n(decl g (u8) u8)\n(rule (f x) x)\n(rule (g x) (f y))\n"
                         "(decl h (u9) u8)\n")
        self.editor.wait_for(path, "unknown type 'u9'")
        self.assertEqual(len(self.messages(path)), 2, self.messages(path))

    def test_typing_a_rule_one_key_at_a_time(self):
        path = self.open(RULES + ";end\n")
        for key in '(rule new (simplify (isub (Word ty) x x)) (assume "é") (iconst ty 0))\n':
            self.editor.replace(path, ";end", key + ";end")
            self.editor.ask("textDocument/completion", self.editor.at(path, "|;end"))
        self.assertEqual(self.editor.verdict(path, "rule new"), "assumed")
        self.assertEqual((self.messages(path), self.editor.warnings), ([], []))

    def test_columns_are_in_utf16_whatever_the_line_ends(self):
        for number, text in enumerate(("(; 😀é ;) (nope)", "\ufeff\r\n\r(; 😀é ;) (nope)\r\n")):
            path = self.open(text, f"{number}.rules")
            self.assertEqual(self.editor.wait_for(path, "nope")["range"]["start"],
                             {"line": 2 * number, "character": 11})


class Programs(Case):
    def test_a_file_is_checked_with_those_that_import_it(self):
        part = self.write("part.rules", "(rule (f 1) (g 2))\n(rule (f 2) (h 2))\n")
        self.write("all.rules", '(import "part.rules")\n(decl partial f (u8) u8)\n'
                                "(decl g (u8) u8)\n(extern constructor g g)\n")
        self.start().open(part)
        self.editor.wait_for(part, "unknown term 'h'")
        self.assertEqual(len(self.messages(part)), 1)

    def test_isle_files_are_listed_in_the_settings(self):
        prelude = self.write("prelude.isle", "(decl partial f (u8) u8)\n(rule (f 0) 0)\n")
        lower = self.write("lower.isle", "(rule (f x) x)\n")
        self.start(programs=[["prelude.isle", "lower.isle"]]).open(lower)
        self.editor.wait(lambda: self.editor.diagnostics(lower) or self.editor.diagnostics(prelude))
        self.assertIn("overlap", json.dumps(self.editor.published))

    def test_an_error_in_a_closed_file_comes_and_goes(self):
        other = self.write("other.rules", "(decl f (u9) u8)\n")
        path = self.open('(import "other.rules")\n', "a.rules")
        self.editor.wait_for(other, "u9")
        self.editor.replace(path, '(import "other.rules")', "")
        self.editor.wait(lambda: self.editor.diagnostics(other) == [])


class Protocol(Case):
    def test_formatting(self):
        path = self.open("(import   clif )\n\n\n; é\n")
        edits = self.editor.ask("textDocument/formatting", {"textDocument": {"uri": path.as_uri()}})
        self.assertEqual(edited(self.editor.texts[path], edits), "(import clif)\n\n; é\n")

    def test_bad_messages_are_answered_and_the_server_goes_on(self):
        path = self.open()
        editor = self.editor
        editor.send(b"{")
        editor.wait(lambda: None in editor.answers)
        self.assertEqual(editor.answers[None]["error"]["code"], -32700)
        for method, parameters, code in (
                ("nothing/known", {}, -32601), ("textDocument/hover", [], -32602),
                ("initialize", {}, -32600),
                ("textDocument/hover", {"textDocument": {"uri": "untitled:1"}}, -32803)):
            self.assertEqual(editor.answer(method, parameters)["error"]["code"], code)
        far = {**editor.at(path, "|("), "position": {"line": 10**6, "character": 10**6}}
        self.assertIsNone(editor.ask("textDocument/hover", far))

    def test_a_stream_that_ends_or_loses_its_framing(self):
        run(SKERRY, "lsp", input="", status=1)
        for text in ("Length: 1\r\n\r\n1", "Content-Length: 99999999999\r\n\r\n", "x" * 5000):
            self.assertRegex(run(SKERRY, "lsp", input=text, status=2).stderr,
                             "Content-Length|header")


unittest.main()
