"""examples/query: its simplifier keeps the value that SQLite gives, on every row."""

import itertools
import json
import random
import sqlite3
import unittest

from examples import QUERY, check_query
from harness import BUILD, SKERRY, run

PROGRAM = BUILD / "tests" / "query"


def number(choose, depth):
    if depth == 0 or choose.random() < 0.3:
        return choose.choice(["id", "price", "id", "price", "0", "1", "-2", "NULL"])
    return f"({number(choose, depth - 1)} {choose.choice('++-*')} {number(choose, depth - 1)})"


def truth(choose, depth):
    if depth == 0 or choose.random() < 0.2:
        return choose.choice(["paid", "shipped", "paid", "shipped", "TRUE", "FALSE", "NULL"])
    word = choose.choice(["AND", "OR", "NOT"] * 3 + ["=", "=", "<>", "<", "<=", "ISNULL"])
    if word == "NOT":
        return f"(NOT {truth(choose, depth - 1)})"
    if word == "ISNULL":
        return f"({choose.choice([truth, number])(choose, depth - 1)} ISNULL)"
    part = truth if word in ("AND", "OR") else number
    return f"({part(choose, depth - 1)} {word} {part(choose, depth - 1)})"


class Query(unittest.TestCase):
    def test_examples(self):
        check_query(self, PROGRAM)
        self.assertIn(" 0 failed", run(SKERRY, "test", QUERY / "simplify.rules").stdout)

    def test_random_expressions_use_every_rule_and_keep_their_values(self):
        database = sqlite3.connect(":memory:")
        database.execute("CREATE TABLE orders (id, price, paid, shipped)")
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)",
                             itertools.product([0, 1, -3], [None, 0, 1, 3], [0, 1], [None, 0, 1]))
        choose = random.Random(1)
        before = [truth(choose, choose.randint(2, 4)) for _ in range(6000)]
        shown = run(PROGRAM, *before).stdout.splitlines()
        after = [line for line in shown if not line.startswith("--")]
        for old, new in zip(before, after, strict=True):
            differ = database.execute(f"SELECT * FROM orders WHERE ({old}) IS NOT ({new})")
            self.assertEqual(differ.fetchall(), [], f"{old} became {new}")
        report = json.loads(run(SKERRY, "verify", QUERY / "simplify.rules", "--json").stdout)
        self.assertEqual({line[3:] for line in shown if line.startswith("--")},
                         {rule["name"] for rule in report["rules"] if "commut" not in rule["name"]})

    def test_bad_expressions(self):
        for text, message in [("", "unexpected end"), ("id +", "unexpected end"),
                              ("(id", "unexpected end"), ("id )", "unexpected ')'"),
                              ("cost", "unexpected 'cost'"), ("9" * 20, "unexpected '999"),
                              ("paid + 1", "wrong type for Add"), ("(" * 50_000, "2000 words")]:
            self.assertIn(message, run(PROGRAM, text, status=1).stderr)

    def test_it_is_short(self):
        lines = sum(len(path.read_text().splitlines()) for path in QUERY.glob("*.?pp"))
        self.assertIn(lines, range(1, 200))


unittest.main()
