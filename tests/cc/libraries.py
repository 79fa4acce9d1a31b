"""Real C libraries print what clang's build of them prints."""

import unittest
from pathlib import Path

from against_clang import ClangCase

FOLDER = Path(__file__).parent / "libraries"


class Libraries(ClangCase):
    def check(self, name, least_functions):
        total, left = self.compare(FOLDER / name)
        print(f"{name}: {total - len(left)} of {total} functions through the rules;",
              "left to LLVM:", ", ".join(sorted(left)))
        self.assertGreater(total, least_functions)
        self.assertLessEqual(len(left), total / 10)

    def test_xxhash(self):
        self.check("xxhash.c", 100)

    def test_stb_image(self):
        self.check("stb_image.c", 200)


unittest.main()
