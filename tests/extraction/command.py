"""`skerry extract` on small e-graphs, against an exhaustive search, and on bad files."""

import itertools
import json
import random
import unittest
from graphlib import CycleError

from egraphs import costs, extract
from harness import SKERRY, ScratchCase, run


def graph_of(roots: list[str], **nodes: tuple[str, float, list[str]]) -> dict:
    return {"root_eclasses": roots,
            "nodes": {name: {"op": name, "eclass": owner, "cost": cost, "children": children}
                      for name, (owner, cost, children) in nodes.items()}}


def random_graph(chance: random.Random, least_cost: int) -> dict:
    names = [f"{owner}{i}" for owner in "abcdef" for i in range(chance.randint(1, 3))]
    return graph_of(chance.choices("abc", k=2), **{
        name: (name[0], chance.randint(least_cost, 9) / 4,
               chance.choices(names, k=chance.choice([0, 1, 1, 2, 2]))) for name in names})


def all_costs(graph: dict) -> list[tuple[float, float]]:
    groups = [list(group) for _, group in itertools.groupby(graph["nodes"], lambda name: name[0])]
    found = []
    for chosen in itertools.product(*groups):
        try:
            found.append(costs(graph, {name[0]: name for name in chosen}))
        except CycleError:
            pass
    return found


SHARING = graph_of(["top"], pair=("top", 1, ["x", "y"]), x=("left", 3, []), y=("right", 3, []),
                   f=("left", 0, ["s"]), g=("right", 0, ["s"]), s=("shared", 4, []))


class Extract(ScratchCase):
    def test_against_every_choice(self) -> None:
        chance = random.Random(1)
        finite = 0
        for round_ in range(90):
            least_cost = [0, -5][round_ % 2]
            graph = random_graph(chance, least_cost)
            path = self.write("graph.json", json.dumps(graph))
            if not (found := all_costs(graph)):
                self.assertIn("has no finite term", run(SKERRY, "extract", path, status=1).stderr)
                continue
            finite += 1
            tree, dag, exact = (extract(path, method) for method in ("tree", "dag", "exact"))
            self.assertTrue(tree["optimal"] or least_cost < 0, graph)
            if tree["optimal"]:
                self.assertEqual(tree["tree_cost"], min(found)[0], graph)
            self.assertLessEqual(dag["dag_cost"], tree["dag_cost"], graph)
            self.assertEqual((exact["dag_cost"], exact["optimal"]),
                             (min(cost for _, cost in found), True), graph)
        self.assertTrue(45 < finite < 90, finite)

    def test_two_classes_switch_together_among_cheap_nodes(self) -> None:
        leaves = {f"v{i}": (f"leaf{i}", 1, []) for i in range(9)}
        graph = graph_of(["top"], pair=("top", 1, ["x", "y", *leaves]), x=("left", 96, []),
                         y=("right", 96, []), f=("left", 8, ["s"]), g=("right", 8, ["s"]),
                         s=("shared", 128, []), **leaves)
        path = self.write("graph.json", json.dumps(graph))
        self.assertEqual(extract(path, "dag")["dag_cost"], 154)

    def test_the_check_sees_a_cycle(self) -> None:
        with self.assertRaises(CycleError):
            costs(graph_of(["a"], f=("a", 1, ["g"]), g=("b", 1, ["f"])), {"a": "f", "b": "g"})

    def test_text_and_the_written_graph(self) -> None:
        path = self.write("graph.json", "\ufeff" + json.dumps(SHARING, indent="\t")
                          .replace("\n", "\r\n").replace('"op": "s"', r'"op": "é \"s\""'))
        out = self.scratch / "out.json"
        self.assertEqual(run(SKERRY, "extract", path, "--method", "exact", "-o", out).stdout,
                         '%shared = "é \\"s\\""\n%left = f %shared\n%right = g %shared\n'
                         "%top = pair %left %right\nroots %top\n"
                         "tree cost 9, DAG cost 5; the DAG cost is optimal\n")
        self.assertEqual(json.loads(out.read_bytes())["nodes"]["s"]["op"], 'é "s"')
        self.assertEqual(extract(out, "tree")["dag_cost"], 5)
        self.assertEqual(extract(path, "tree")["dag_cost"], 7)

    def test_a_deep_graph_whose_tree_cost_has_no_double(self) -> None:
        chain = {f"n{i}": (f"c{i}", 1, [f"n{i - 1}"] * 2 if i else []) for i in range(50_000)}
        path = self.write("deep.json", json.dumps(graph_of(["c49999"], **chain)))
        report = json.loads(run(SKERRY, "extract", path, "--json").stdout)
        self.assertEqual((report["tree_cost"], report["dag_cost"]), (1e300, 50_000))

    def test_bad_files(self) -> None:
        def one(fields: str, roots: str = '["c"]') -> str:
            return f'{{"nodes": {{"n": {{"op": "f", {fields}}}}},\n "root_eclasses": {roots}}}'

        # ¶ marks the place of the error.
        for text, message in [
                ("¶", "this is not JSON"),
                ('{"nodes":\n ¶?}', "this is not JSON"),
                (" ¶[]", "is an object with 'nodes'"),
                ("¶{}", "has no 'nodes'"),
                ('{"nodes": ¶[]}', "'nodes' must be an object"),
                ('{"nodes": {"a\\"": ¶1}}', "a node must be an object"),
                ('{"nodes": {"n": {}, ¶"\\u006e": {}}}', 'the node "n" is defined twice'),
                ('{"nodes": {"n": ¶{"op": "f"}}}', "has no 'eclass'"),
                ('¶{"nodes": {}}', "has no 'root_eclasses'"),
                (one('"eclass": ¶3'), "'eclass' must be a string"),
                (one('"eclass": "c", "cost": ¶null'), "'cost' must be a number"),
                (one('"eclass": "c", "cost": ¶1e999'), "'cost' must be a number"),
                (one('"eclass": "c", "children": ¶"n"'), "'children' must be an array"),
                (one('"eclass": "c", "children": ["n", ¶"m"]'), 'there is no node "m"'),
                (one('"eclass": "c", "children": [¶0]'), "a child must be a string"),
                (one('"eclass": "c"', "¶[]"), "at least one class"),
                (one('"eclass": "c"', '["c", ¶"d"]'), 'there is no class "d"'),
                (one('"eclass": "c", "children": ["n"]', '¶["c"]'), '"c" has no finite term')]:
            with self.subTest(text):
                path = self.write("bad.json", text.replace("¶", ""))
                before = text[:text.index("¶")].split("\n")
                done = run(SKERRY, "extract", path, "-o", self.scratch / "out", status=1)
                place = f"bad.json:{len(before)}:{len(before[-1]) + 1}"
                self.assertRegex(done.stderr, f"{place}: error: .*{message}")
                self.assertFalse(done.stdout or (self.scratch / "out").exists())

    def test_wrong_usage(self) -> None:
        path = self.write("graph.json", json.dumps(SHARING))
        for words in ([], [path, path], [path, "--method", "best"], [path, "--seconds", "0"],
                      [self.scratch / "absent.json"], [path, "-o", path]):
            run(SKERRY, "extract", *words, status=2)


if __name__ == "__main__":
    unittest.main()
