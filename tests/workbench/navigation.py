"""`skerry lsp` on names: definitions, references, renaming, hover and completion."""

import json
import re
import unittest
from pathlib import Path
from urllib.parse import unquote, urlparse

from editor import Editor, edited
from harness import SKERRY, SOURCE, ScratchCase, run

IR = """(import core)
(type Mode (enum Up Down))
(class Small $I8 $I16)
(scratch carry Bool)

;; The sum, which wraps.
(op add ((ty Small) (x ty) (y ty)) ty (commutative x y) (text "add{ty}") (means (bvadd x y)))
(op lit ((ty Small) (k (imm ty))) ty (means k))
(op ctz ((ty Small) (x ty)) ty (means (ctz x)))
(op round ((ty Small) (mode (imm Mode)) (x ty)) ty
    (means (match mode ((Up) x) ((Down) (if (Up? mode) x (let ((x (bvnot x))) (bvnot x)))))))
(fn is_zero ((k (bv))) bool (= k 0))
(lemma neutral ((a (bv 8))) (= (bvadd a 0) a))

(decl odd () Value)
(extern extractor odd odd)
(spec (odd) (provide true))
"""
RULES = """(import "ir.rules")
(rule zero (simplify (add ty x (lit ty k))) (where (is_zero k)) (using (neutral 1)) x)
(rule up (simplify (round _ (Mode.Up) x @ (odd))) x)
(for (operator count) ((ctz (ctz k)))
  (rule fold (simplify (operator (Small ty) (lit ty k))) (lit ty (eval count))))
(test (simplify (add $I8 x (lit $I8 0))) x)
"""
OTHER = '(import "ir.rules")\n(rule swap (simplify (add _ x (odd))) (assume "test") (add _ x x))\n'


def path_of(uri):
    return Path(unquote(urlparse(uri).path))


class Case(ScratchCase):
    def setUp(self):
        super().setUp()
        self.ir, self.rules = self.write("ir.rules", IR), self.write("règles.rules", RULES)
        self.other = self.write("sub/../other.rules", OTHER).resolve()
        self.editor = Editor(self.scratch, "--no-cache", "--budget", 1)
        self.addCleanup(self.editor.close)
        self.editor.open(self.rules)
        self.editor.open(self.ir)

    def ask(self, method, marked, path=None, **more):
        return self.editor.ask(f"textDocument/{method}",
                               self.editor.at(path or self.rules, marked, **more))

    def shown(self, location):
        """The file's name, and the text from the place to the end of its line."""
        path, start = path_of(location["uri"]), location["range"]["start"]
        return path.name, path.read_text().split("\n")[start["line"]][start["character"]:]


class Definitions(Case):
    def test_each_kind_of_name(self):
        for marked, name, text in (
                ("(a|dd ty", "ir.rules", "add ((ty"), ("(is_zero| k", "ir.rules", "is_zero (("),
                ("(|neutral", "ir.rules", "neutral (("), ("(Mo|de.Up", "ir.rules", "Mode (enum"),
                ("(Mode.U|p", "ir.rules", "Up Down"), ("(S|mall", "ir.rules", "Small $I8"),
                ("1)) |x)", self.rules.name, "x (lit ty k)"), ("$I|8 x", "core.rules", "$I8 Type"),
                ("(oper|ator (S", self.rules.name, "operator count"),
                ("((c|tz (", "ir.rules", "ctz ((ty"), ("(ctz |k)", self.rules.name, "k))) (lit"),
                ('"i|r.rules', "ir.rules", "(import core)")):
            with self.subTest(marked):
                [found] = self.ask("definition", marked)
                self.assertEqual(self.shown(found)[0], name)
                self.assertTrue(self.shown(found)[1].startswith(text), self.shown(found))

    def test_a_builtin_is_not_the_operator_of_its_name(self):
        self.assertEqual(self.ask("definition", "(c|tz k)"), [])

    def test_in_a_rule_that_is_not_finished(self):
        self.editor.replace(self.rules, "(test", "(rule (simplify (round\n(test")
        [found] = self.ask("definition", "(rou|nd\n")
        self.assertTrue(self.shown(found)[1].startswith("round ((ty"))

    def test_references_reach_every_program(self):
        found = self.ask("references", "(o|dd)", context={"includeDeclaration": False})
        self.assertEqual(sorted(self.shown(place)[0] for place in found),
                         ["ir.rules", "ir.rules", "other.rules", self.rules.name])

    def test_symbols(self):
        self.assertEqual([symbol["name"] for symbol in self.ask("documentSymbol", "|(")],
                         ["zero", "up", "fold"])


class Renaming(Case):
    def renamed(self, marked, name, path=None):
        changes = self.ask("rename", marked, path, newName=name)["changes"]
        return {path_of(uri): edited(path_of(uri).read_text(), edits)
                for uri, edits in changes.items()}

    def test_an_operator_in_every_file(self):
        self.assertEqual(self.renamed("(a|dd ty", "plus"),
                         {path: re.sub(r"(?<=[( ])add ", "plus ", path.read_text())
                          for path in (self.ir, self.rules, self.other)})

    def test_an_enum_and_a_variant(self):
        for marked, old, new in (("(Mo|de.Up", "Mode", "Way"), ("(Mode.U|p", "Up", "Ceiling")):
            self.assertEqual(self.renamed(marked, new),
                             {self.ir: IR.replace(old, new), self.rules: RULES.replace(old, new)})

    def test_variables_keep_to_their_scope(self):
        self.assertEqual(self.renamed("1)) |x)", "y"),
                         {self.rules: RULES.replace("ty x (", "ty y (")
                                           .replace("1)) x)", "1)) y)")})
        self.assertEqual(self.renamed("(let ((|x", "inner", self.ir),
                         {self.ir: IR.replace("((x (bvnot x))) (bvnot x)",
                                              "((inner (bvnot x))) (bvnot inner)")})
        self.assertIn('(text "add{t}")', self.renamed("add ((t|y", "t", self.ir)[self.ir])
        self.assertIn("((ctz (ctz n)))", self.renamed("ty |k))) (lit", "n")[self.rules])

    def test_what_is_refused(self):
        def refusal(marked, name):
            answer = self.editor.answer("textDocument/rename",
                                        self.editor.at(self.rules, marked, newName=name))
            return answer["error"]["message"]

        for marked, name, words in (
                ("(a|dd ty", "round", "already"), ("1)) |x)", "k", "in use"),
                ("(a|dd ty", "a b", "cannot be"), ("(is_z|ero", "bvadd", "built in"),
                ("(simp|lify", "improve", "library"), ("(|rule", "a", "no name"),
                ("(Mo|de.Up", "u8", "would break")):
            self.assertIn(words, refusal(marked, name))
        self.editor.replace(self.rules, "(test", "(rule (add\n(test")
        self.assertIn("mend the error", refusal("(a|dd ty", "plus"))


class Help(Case):
    def hover(self, marked, path=None):
        return self.ask("hover", marked, path)["contents"]["value"]

    def choices(self, marked):
        self.editor.replace(self.rules, "(test", marked.replace("|", "") + "\n(test")
        labels = {item["label"] for item in self.ask("completion", marked + "\n(test")}
        self.editor.replace(self.rules, marked.replace("|", "") + "\n(test", "(test")
        return labels

    def test_hover_gives_type_and_meaning(self):
        self.assertRegex(self.hover("(a|dd ty"), r"The sum, which wraps.\n\(op add .*bvadd x y")
        self.assertRegex(self.hover("(o|dd)"), r"(?s)decl odd \(\) Value.*extern.*provide true")
        self.assertIn("x : Value", self.hover("1)) |x)"))
        self.assertIn("ty : Type", self.hover("(lit t|y k))) (where"))
        self.assertIn("(k (imm ty))", self.hover("(means |k)", self.ir))
        self.assertIn("built into", self.hover("(c|tz k)"))

    def test_completion_suits_the_place(self):
        for marked, offered, left_out in (
                ("(ru|", "rule", "add"), ("(rule r (simplify (a|", "add", "bvadd"),
                ("(rule r (simplify (lit ty n)) (where (is|", "is_zero", "rule"),
                ("(rule r (simplify (lit ty n)) (w|", "where", "bvadd"),
                ("(rule r (simplify (add ty first second)) f|", "first", "add"),
                ("(rule r (simplify (add $|", "$I16", "add"), ("(decl f (M|", "Mode", "add"),
                ("(fn f ((a bool)) bool (bv|", "bvadd", "add"), ("(import c|", "clif", "add")):
            with self.subTest(marked):
                self.assertEqual(self.choices(marked) & {offered, left_out}, {offered})

    def test_the_highlighting_knows_every_definition(self):
        grammar = json.loads((SOURCE / "editors/vscode/skerry.tmLanguage.json").read_text())
        [pattern] = [entry["match"] for entry in grammar["patterns"]
                     if entry.get("name") == "keyword.control.skerry"]
        keywords = self.choices("(|")
        self.assertGreater(len(keywords), 25)
        self.assertEqual({word for word in keywords if not re.search(pattern, f"({word} ")}, set())
        self.assertIsNone(re.search(pattern, "(rules_of x)"))


class Fixtures(ScratchCase):
    def test_the_fixtures_check(self):
        self.write("ir.rules", IR)
        run(SKERRY, "check", self.write("a.rules", RULES), self.write("b.rules", OTHER))


unittest.main()
