"""The reader passes a right page, and finds each fault that is planted in it."""

import re
import tempfile
import unittest
from pathlib import Path

from harness import ScratchCase
from reader import Reader

PAGE = r"""# A page

It links to [itself](#a-page) and [a file](page.md).

---
```lisp
(import core)
(op neg ((x $I8)) $I8 (means (bvneg x)))
(rule (simplify (neg (neg x))) x)
(test (simplify (neg (neg y))) y)
```

---
<!-- excerpt: examples/query/sql.rules -->
```lisp
(ir Type Value Opcode)
```

---
- In a list:

  <!-- file: sub/bad.rules -->
  ```lisp
  (import nothing)
  ```

```console
$ cd sub && export WORD=three
$ printf '%s\n' one two \
    $WORD four five
one
...
th...
four
$ skerry check bad.rules
bad.rules:1:...: error: ...
$ skerry check missing.rules
$ echo $?
2
$ cd ..
```

---
```sh
git clone https://example.invalid/skerry.git && cd skerry
sudo apt-get install -y ccache
```

---
```sh
./dev test -R docs_planted
SKERRY_WERROR=ON ./dev fuzz csmith
```

---
```sh
cmake --preset release -DSKERRY_TESTS=OFF
cmake --build --preset release
```

---
```cpp
int unchecked;
```
"""

FAULTS = [
    ("(#a-page)", "(#b-page)", "there is no #b-page"),
    ("(page.md)", "(gone.md)", "there is no gone.md"),
    ("(neg (neg x))) x", "(neg (neg x))) (neg x)",
     "(?s)skerry verify fails.*page.rules:4:.*refuted"),
    ("(neg y))) y", "(neg y))) (neg y)", "skerry test fails"),
    ("(ir Type Value", "(ir Kind Value", "not lines of examples/query/sql.rules"),
    ("(import nothing)", "(import core)", "does not print"),
    ("one\n...\n", "one\n", "does not print"),
    ("one\n...\nth...\nfour", "four\n...\none", "does not print"),
    ("\nfour", "\nfou", "does not print"),
    ("$ echo $?\n2\n", "", "exits with 2"),
    ("\n2\n", "\n1\n", "does not print"),
    ("$ cd ..", "$ cd ..; skerry verify --no-such-flag", "exits with 2"),
    ("cd skerry", "cd other", "exits with 1"),
    ("-y ccache", "-y cache", "does not install cache"),
    ("./dev test", "./dev check", "takes one of"),
    ("-R docs_planted", "-R docs_rooted", "no test matches"),
    ("fuzz csmith", "fuzz smith", "there is no tests/fuzz/smith.py"),
    ("fuzz csmith", "fuzz csmith --no-such-flag", "has no option --no-such-flag"),
    ("WERROR=ON", "ERRORS=ON", "nothing reads .*_ERRORS"),
    ("--build --preset release", "--build --preset fast", "no build preset"),
    ("SKERRY_TESTS", "SKERRY_TEST", "no option SKERRY_TEST"),
    ("unchecked;\n```", "unchecked;", "not closed")]


class Planted(ScratchCase):
    def read(self, text):
        with tempfile.TemporaryDirectory(dir=self.scratch) as scratch:
            return Reader(self.write("page.md", text), Path(scratch))

    def test_the_right_page(self):
        reader = self.read(PAGE)
        self.assertEqual(reader.faults, [])
        self.assertEqual(reader.counts, {"links": 2, "rule files": 1, "excerpts": 1, "commands": 6,
                                         "checked but not run": 6, "unchecked": 1})

    def test_each_fault(self):
        for old, new, message in FAULTS:
            with self.subTest(new):
                self.assertEqual(PAGE.count(old), 1)
                [part] = [part for part in PAGE.split("\n---\n") if old in part]
                faults = self.read(part.replace(old, new)).faults
                self.assertTrue(faults and re.search(message, faults[0]), faults)


unittest.main()
