"""`skerry report`, read in a browser."""

import json
import unittest

from browser import Browser
from harness import SKERRY, ScratchCase, run

HOSTILE = "</pre><img src=x onerror=alert(1)><script>alert(2)</script> & 'é'"
RULES = f"""(import clif)
(rule zero (simplify (iadd ty x (iconst ty 0))) x)
(rule halve (simplify (ushr ty (iadd ty x x) (iconst ty 1))) x)
(rule trusting (simplify (ineg ty (ineg ty x))) (assume "{HOSTILE}") x)
(for operator (band bor)
  (rule same (simplify (operator _ x x)) x))
(test (simplify (iadd $I8 x (iconst $I8 0))) x)
"""


class Report(ScratchCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def visit(self, rules=RULES, *options, status=1):
        self.write("<a>.rules", rules)
        done = run(SKERRY, "report", "<a>.rules", "-o", "page.html", "--no-cache", *options,
                   status=status, cwd=self.scratch)
        self.browser.visit(self.scratch / "page.html")
        return done

    def texts(self, selector):
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                                     ".filter(e => e.checkVisibility()).map(e => e.innerText)")

    def names(self):
        return [name for name in self.texts("summary b") if "commutes" not in name]

    def test_a_failure_leads_with_its_counterexample(self):
        self.assertIn("'halve' is refuted", self.visit().stderr)
        self.assertEqual(self.names(), ["halve", "trusting", "zero", "same.band", "same.bor"])
        self.assertEqual(self.texts(".verdict.failed"),
                         ["5 rules: 3 proved, 1 assumed, 1 refuted. 1 of 1 tests pass."])
        self.assertEqual(self.texts("pre"), [RULES.split("\n")[2]])
        self.assertRegex(self.texts(".counterexample")[0], r"(?s)x\s+0x.*left\s+0x.*right\s+0x")

    def test_a_row_opens_to_its_source_and_types(self):
        self.visit()
        self.browser.type("#search", "SAME.BOR")
        self.assertEqual(self.names(), ["same.bor"])
        self.assertEqual(self.texts("pre"), [])
        self.browser.click("details:not([hidden]) summary")
        [row] = self.texts("details")
        self.assertRegex(row, r"(?s)<a>.rules:6.*\d ms.*operator = bor\n\(rule same .*\$I8; \$I16")

    def test_filters_and_order(self):
        log = self.write("log", "\ufeff7 same.bor\r\nrewrites: 12\n  2  zero\n3 zero\n1 gone\n")
        self.assertIn("such as 'gone'", self.visit(RULES, "--firings", log).stderr)
        self.browser.type("#order", "Most")
        self.assertEqual(self.names()[:2], ["same.bor", "zero"])
        self.assertEqual(self.texts("summary")[1].split()[-2:], ["1", "5"])
        self.browser.click("#idle")
        self.assertEqual(self.names(), ["halve", "trusting", "same.band"])
        self.browser.type("#state", "ref")
        self.assertEqual(self.names(), ["halve"])
        self.assertRegex(self.texts("#count")[0], r"^1 of \d+$")
        self.browser.type("#file", "clif")
        self.assertEqual(self.names(), [])

    def test_text_stays_text_and_nothing_is_fetched(self):
        self.visit()
        self.assertEqual(self.texts("h1"), ["<a>.rules"])
        self.assertTrue(any(HOSTILE in row for row in self.texts("#trusted tr")))
        self.assertTrue(any("meaning\tushr" in row for row in self.texts("#trusted tr")))
        self.assertEqual(self.browser.evaluate("[document.images.length, document.scripts.length]"),
                         [0, 1])
        self.assertEqual(len(self.browser.seen("Network.requestWillBeSent")), 1)
        for event in ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening"):
            self.assertEqual(self.browser.seen(event), [])

    def test_it_fits_a_narrow_screen(self):
        self.addCleanup(self.browser.resize, 1100, 800)
        self.browser.resize(400, 800)
        self.visit()
        self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), 400)

    def test_passing_rules_and_rules_that_do_not_check(self):
        self.visit("\n".join(RULES.split("\n")[:2]), status=0)
        self.assertEqual(self.texts(".verdict.passed"), ["1 rule: 1 proved. 0 of 0 tests pass."])
        self.visit("(import clif)\n(rule (simplify (nope)) x)")
        self.assertRegex(self.texts("main")[0], r"error\s+<a>.rules:2\s+unknown term 'nope'")
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])

    def test_an_input_is_never_overwritten(self):
        rules, log = self.write("a.rules", RULES), self.write("log", "1 zero")
        for output in (rules, log):
            run(SKERRY, "report", rules, "--firings", log, "-o", output, status=2)
        self.assertEqual((rules.read_text(), log.read_text()), (RULES, "1 zero"))


unittest.main()
