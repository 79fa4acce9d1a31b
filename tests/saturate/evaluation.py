"""Runs terms, with none of Skerry's code: the axioms of arrays, and whole e-graphs of integers."""

import json
import operator
import random
import re
import unittest
from collections.abc import Callable
from typing import Any

from harness import SOURCE, ScratchCase
from workloads import EXAMPLES, prove, saturate

Term = str | list["Term"]
Function = Callable[[Any], Any]


def parse(text: str) -> list[Term]:
    lists: list[list[Term]] = [[]]
    for token in re.findall(r'"[^"]*"|[()]|[^\s()]+', re.sub(";.*", "", text)):
        if token == "(":
            lists.append([])
        else:
            item = lists.pop() if token == ")" else token
            lists[-1].append(item)
    return lists[0]


def map_n(count: int, function: Function) -> Function:
    def mapped(array: list) -> list:
        assert len(array) == count, "the length is wrong"
        return list(map(function, array))
    return mapped


COMBINATORS = {
    "times": operator.mul, "size": lambda n: n, "map_n": map_n,
    "compose": lambda f, g: lambda x: f(g(x)),
    "map": lambda f: lambda xs: list(map(f, xs)),
    "transpose": lambda: lambda xs: [list(row) for row in zip(*xs, strict=True)],
    "split": lambda n: lambda xs: [xs[i:i + n] for i in range(0, len(xs), n)],
    "join": lambda: lambda xs: [x for row in xs for x in row],
}


def meaning(term: Term, names: dict[str, Any]) -> Any:
    if isinstance(term, str):
        return names[term]
    return COMBINATORS[term[0]](*(meaning(part, names) for part in term[1:]))


def tagged(name: str) -> Function:
    """A function of which nothing is true by accident."""
    return lambda x: (name, x)


def random_array(choose: random.Random, lengths: list[int]) -> Any:
    if not lengths:
        return choose.random()
    return [random_array(choose, lengths[1:]) for _ in range(lengths[0])]


def agree(left: Term, right: Term) -> bool:
    """Whether the right side gives what the left does, on each random input that suits the left."""
    choose = random.Random(1)
    suited = 0
    while suited < 200:
        names = {name: tagged(name) for name in "fgh"} | {n: choose.randint(1, 4) for n in "abn"}
        lengths = [names["a"], names["b"], names["n"], names["a"] * names["b"]]
        array = random_array(choose, choose.choices(lengths, k=3))
        try:
            expected = meaning(left, names)(array)
        except AssertionError:
            continue
        suited += 1
        try:
            if meaning(right, names)(array) != expected:
                return False
        except (AssertionError, TypeError):
            return False
    return True


class Arrays(unittest.TestCase):
    def test_each_axiom(self) -> None:
        forms = parse((SOURCE / "rules/arrays/arrays.rules").read_text())
        rules = [form for form in forms if form[0] in ("axiom", "rule")]
        self.assertEqual(len(rules), 6)
        for rule in rules:
            self.assertTrue(agree(rule[2][1], rule[-1]), rule[1])
            self.assertTrue("<=>" not in rule or agree(rule[-1], rule[2][1]), rule[1])

    def test_planted_axioms(self) -> None:
        for wrong in (
                "(compose (map f) (map g)) (map (compose g f))",
                "(map_n a (map_n b f)) (compose (map_n b (map_n a f)) (transpose))",
                "(map_n (times a b) f) (compose (join) (compose (map_n a (map_n b f)) (split a)))"):
            self.assertFalse(agree(*parse(wrong)), wrong)

    def test_tiled_programs_compute_the_same(self) -> None:
        names = {"f": tagged("f"), "32": 2, "n1": 3, "n2": 4, "n3": 5}
        for goal, lengths in (("tile1", [6]), ("tile2", [6, 8]), ("tile3", [6, 8, 10])):
            [tiled] = parse(saturate(EXAMPLES / "arrays.rules", "--goal", goal)["term"])
            plain = names["f"]
            for length in reversed(lengths):
                plain = map_n(length, plain)
            array = random_array(random.Random(2), lengths)
            self.assertEqual(meaning(tiled, names)(array), plain(array))


WORD = 2**32
INTEGERS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "band": operator.and_,
            "bor": operator.or_, "bxor": operator.xor, "pow": lambda x, y: pow(x, y, WORD),
            "shl": lambda x, y: x << min(y, 32)}


def random_integer(choose: random.Random, depth: int) -> str:
    if depth == 0:
        return choose.choice([*"xyxy", *(f"(lit $I32 {k})" for k in (0, 1, 2, 8, -1, 5))])
    name = choose.choice([*INTEGERS, "add", "mul", "mul"])
    depths = [depth - 1, choose.randrange(depth)]
    choose.shuffle(depths)
    return f"({name} $I32 {' '.join(random_integer(choose, d) for d in depths)})"


def is_consistent(nodes: dict[str, dict], leaves: dict[str, int]) -> bool:
    """Whether all nodes of each class have one value."""
    values: dict[str, int] = {}
    waiting = list(nodes.values())
    while waiting:
        node = waiting.pop(0)
        operands = [values.get(nodes[child]["eclass"]) for child in node["children"]]
        if None in operands:
            waiting.append(node)
            continue
        name, *immediates = node["op"].split()
        value = INTEGERS[name](*operands) if operands else (
            int(immediates[0], 0) if immediates else leaves[name])
        if values.setdefault(node["eclass"], value % WORD) != value % WORD:
            return False
    return True


class Integers(ScratchCase):
    def test_each_class_has_one_value_and_each_result_is_explained(self) -> None:
        choose = random.Random(3)
        kernels = SOURCE / "rules/kernels/kernels.rules"
        file = self.scratch / "graph.json"
        improved = 0
        for _ in range(40):
            term = random_integer(choose, 4)
            result = saturate(kernels, "--term", term, "--iterations", 4, "--egraph", file)
            nodes = json.loads(file.read_text())["nodes"]
            self.assertEqual(len(nodes), result["nodes"])
            for _ in range(3):
                leaves = {name: choose.randrange(choose.choice([8, WORD])) for name in "xy"}
                self.assertTrue(is_consistent(nodes, leaves), term)
            prove(kernels, "--term", term, "--term", result["term"], "--iterations", 4)
            improved += result["tree_cost"] < result["input_tree_cost"]
        self.assertGreater(improved, 20)

    def test_a_planted_rule_shows(self) -> None:
        rules = self.write("a.rules", "(import kernels) (rule (simplify (bor _ x _)) x)")
        file = self.scratch / "graph.json"
        saturate(rules, "--no-verify", "--term", "(bor $I32 x y)", "--egraph", file)
        self.assertFalse(is_consistent(json.loads(file.read_text())["nodes"], {"x": 1, "y": 2}))


unittest.main()
