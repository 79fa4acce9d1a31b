"""The picture of a report that the README shows: the starter's rules, and one that is wrong."""

import shutil
import tempfile
from pathlib import Path

from browser import Browser
from figures import Section
from harness import SKERRY, SOURCE, run

WRONG = """
(rule shift_twice (simplify (shl (shl x (lit a)) (lit b)))
      (shl x (lit (eval (bvadd a b)))))
"""


def main() -> None:
    browser = Browser(1000, 760)
    with tempfile.TemporaryDirectory(prefix="skerry-bench-") as scratch:
        folder = shutil.copytree(SOURCE / "examples" / "starter", Path(scratch, "starter"))
        with open(folder / "simplify.rules", "a") as rules:
            rules.write(WRONG)
        run(SKERRY, "report", "simplify.rules", "-o", "report.html", "--no-cache", status=1,
            cwd=folder)
        browser.visit(folder / "report.html")
        section = Section("report")
        section.picture("A report with one refuted rule", "png", browser.picture())
        section.publish()
    browser.close()


main()
