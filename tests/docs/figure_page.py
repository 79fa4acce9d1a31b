"""A benchmark rewrites its own part of the figures, and every part has a benchmark."""

import re
import unittest
from xml.etree import ElementTree

from figures import Section
from harness import SOURCE, ScratchCase

PAGE = ("## A's speed\nHow.\n<!-- figures: a -->\nold\n<!-- end -->\n"
        "<!-- figures: b -->\nkept\n<!-- end -->\n")


class Figures(ScratchCase):
    def test_a_section_is_replaced_with_its_plot_and_its_headline(self):
        page = self.write("docs/figures.md", PAGE)
        readme = self.write("README.md", "| [a](docs/figures.md#as-speed), cold | old |\nrest\n")
        section = Section("a", self.scratch)
        section.table(["x", "y"], [["p|q", 1]])
        section.plot("<t>", {"s": {"a&b": 1, "c": 4}}, (2, "target"))
        section.publish("new")
        self.assertRegex(page.read_text(),
                         r"(?s)How.\n.*\| p\\\|q \| 1 \|.*figures/a.svg.*\nkept\n")
        self.assertNotIn("old", page.read_text())
        self.assertEqual(readme.read_text(),
                         "| [a](docs/figures.md#as-speed), cold | new |\nrest\n")
        bars = ElementTree.parse(self.scratch / "docs/figures/a.svg").findall("{*}rect")[1:]
        self.assertEqual([float(bar.get("width")) for bar in bars], [105, 420])
        self.assertRaises(AssertionError, Section("c", self.scratch).publish)

    def test_the_page_and_the_benchmarks_agree(self):
        places = re.findall(r"<!-- figures: (\S+) -->", (SOURCE / "docs/figures.md").read_text())
        written = [name for path in SOURCE.glob("tests/bench/*.py")
                   for name in re.findall(r'Section\("(\S+)"\)', path.read_text())]
        self.assertEqual(sorted(places), sorted(written))


unittest.main()
