"""The published results of the saturation workloads."""

import json
import unittest

from harness import BUILD, SKERRY, SOURCE, ScratchCase, run
from workloads import EXAMPLES, WORKLOADS, prove, saturate

KERNELS = EXAMPLES / "kernels.rules"
GROUPS = EXAMPLES / "groups.rules"
RINGS = EXAMPLES / "rings.rules"


def verdicts(*arguments: object, status: int = 0) -> dict[str, dict]:
    report = json.loads(run(SKERRY, "verify", *arguments, "--json", status=status).stdout)
    return {rule["name"]: rule for rule in report["rules"]}


class Kernels(unittest.TestCase):
    def costs(self, kind: str, *arguments: object) -> tuple[int, int]:
        result = saturate(KERNELS, "--term", *arguments)
        return result[f"input_{kind}_cost"], result[f"{kind}_cost"]

    def test_indices(self) -> None:
        self.assertEqual(self.costs("tree", "indices", "--iterations", 3), (92, 53))
        self.assertEqual(self.costs("tree", "indices"), (92, 53))
        exact = saturate(KERNELS, "--term", "indices", "--method", "exact")
        self.assertEqual([exact[key] for key in ("stop", "input_dag_cost", "dag_cost", "optimal")],
                         ["saturated", 50, 22, True])

    def test_perceptron(self) -> None:
        self.assertEqual(self.costs("tree", "perceptron", "--iterations", 5), (51_361, 44_140))
        others = [word for name in ("associate", "commute", "distribute", "transpose_product",
                                    "transpose_sum") for word in ("--rules", name)]
        self.assertEqual(self.costs("tree", "perceptron", *others), (51_361, 51_361))

    def test_association_or_sharing(self) -> None:
        for name, before, tree, dag in (("wide", 128, 80, 80), ("narrow", 272, 192, 144)):
            counted = (name, "--cost", "multiplications")
            self.assertEqual(self.costs("tree", *counted), (before, tree))
            for method in ("dag", "exact"):
                self.assertEqual(self.costs("dag", *counted, "--method", method)[1], dag)

    def test_sharing_is_found_from_the_other_association(self) -> None:
        parts = [f"(product (matrix 2 16 A) (product (matrix 16 4 B) (matrix 4 1 {name})))"
                 for name in "CD"]
        self.assertEqual(self.costs("dag", f"(cons {' '.join(parts)})", "--cost", "multiplications",
                                    "--method", "exact"), (192, 144))

    def test_unsound_rules_are_refuted(self) -> None:
        found = verdicts(SOURCE / "tests/saturate/unsound.rules", "--only", "wrong", status=1)
        self.assertEqual([rule["state"] for rule in found.values()], ["refuted"] * 10)

    def test_what_is_not_proved_says_why(self) -> None:
        reasons = {name: rule.get("reason", "") for name, rule in verdicts(KERNELS).items()}
        for name in ("associate.add", "mul_power", "pow_two", "fold.div", "float_commute.mul"):
            self.assertEqual(reasons[name], "")
        self.assertIn("over the reals", reasons["real_associate.add"])
        self.assertIn("2 by 2", reasons["associate.product.reverse"])
        self.assertRegex(reasons["scale_sum"], "over the reals.*2 by 2")
        self.assertIn("axiom", reasons["car_of_cons"])

    def test_the_example_finds_the_best_order(self) -> None:
        shown = run(BUILD / "tests" / "chain", 30, 35, 15, 5, 10, 20, 25).stdout
        self.assertIn("((M1 (M2 M3)) ((M4 M5) M6)) takes 15125 multiplications", shown)


class Arrays(unittest.TestCase):
    def test_goals(self) -> None:
        for goal, size, stages in (("fuse", 7, [(4, 18, 13)]), ("tile1", 10, [(1, 11, 10)]),
                                   ("tile2", 27, [(6, 4794, 1617)]),
                                   ("tile2_guided", 35, [(4, 405, 212)]),
                                   ("tile3", 72, [(6, 25_434, 9005)])):
            result = saturate(EXAMPLES / "arrays.rules", "--goal", goal)
            self.assertEqual(result["stop"], "reached")
            self.assertLessEqual(result["size"], size)
            first = result["stages"][0]
            self.assertEqual([(first["iterations"], first["nodes"], first["classes"])], stages)


class Theorems(ScratchCase):
    def iterations(self, file: object) -> dict[str, list[int]]:
        return {theorem["name"]: [search["iterations"] for search in theorem["searches"]]
                for theorem in prove(file)["theorems"] if theorem["proved"]}

    def test_groups(self) -> None:
        self.assertEqual(self.iterations(GROUPS),
                         {"cancel_left": [2], "cancel_inverse": [2], "inverse_of_one": [2],
                          "inverse_of_inverse": [1, 2], "inverse_of_product": [4, 2]})

    def test_rings(self) -> None:
        self.assertEqual(self.iterations(RINGS),
                         {"square_of_sum": [2, 4], "cube_of_sum": [2, 4, 2, 1]})
        [unguided] = prove(RINGS, "--term", "(square s)", "--term", "q")["theorems"][0]["searches"]
        self.assertEqual((unguided["iterations"], unguided["nodes"]), (6, 56_587))

    def test_false_and_unguided_goals_are_not_proved(self) -> None:
        for left, right in (("(mul a b)", "(mul b a)"), ("(inv (inv a))", "a"),
                            ("(inv (mul a b))", "(mul (inv b) (inv a))")):
            result = prove(GROUPS, "--term", left, "--term", right, status=1)
            self.assertFalse(result["proved"])
            self.assertEqual(result["theorems"][0]["searches"][0]["stop"], "saturated")
        result = prove(SOURCE / "rules/rings/rings.rules", "--term", "(square (add x y))", "--term",
                       "(add (square x) (square y))", "--iterations", 4, status=1)
        self.assertEqual(result["theorems"][0]["searches"][0]["stop"], "iteration limit")

    def replay(self, theory: object, proof: str, status: int) -> str:
        return run(SKERRY, "prove", theory, self.write("proof.rules", proof), status=status).stderr

    def test_written_proofs_are_replayed_with_no_search(self) -> None:
        for theory in (GROUPS, RINGS):
            file = self.write("proof.rules", run(SKERRY, "prove", theory).stdout)
            replayed = prove(theory, file)["theorems"]
            self.assertEqual({(len(t["searches"]), t["proved"]) for t in replayed}, {(0, True)})

    def test_planted_steps_are_rejected(self) -> None:
        proof = """(proof cancel_left (from (mul (inv a) (mul a b)))
          (back associate (mul (mul (inv a) a) b))
          (by left_inverse (mul (one) b))
          (by left_identity b))"""
        self.replay(GROUPS, proof, 0)
        for old, new, message in (
                ("back associate", "by associate", "step 1 of 'cancel_left' is rejected"),
                ("left_inverse", "right_inverse", "step 2 of 'cancel_left' is rejected"),
                ("(mul (one) b)", "(mul (one) a)", "step 2 of 'cancel_left' is rejected"),
                ("(by left_inverse (mul (one) b))", "", "step 2 of 'cancel_left' is rejected"),
                ("left_inverse", "magic", "'magic' is no equality"),
                ("(by left_identity b)", "", "does not lead from its theorem's first term")):
            self.assertIn(message, self.replay(GROUPS, proof.replace(old, new), 1))


class Counts(unittest.TestCase):
    def test_sizes(self) -> None:
        for workload in WORKLOADS:
            result = saturate(*workload.arguments())
            self.assertEqual((result["nodes"], result["classes"]),
                             (workload.nodes, workload.classes))

    def test_back_off_saturates_to_the_same_graph(self) -> None:
        result = saturate(*WORKLOADS[0].arguments(), "--back-off", 100)
        self.assertEqual((result["stop"], result["nodes"]), ("saturated", WORKLOADS[0].nodes))
        self.assertGreater(result["iterations"], 12)


unittest.main()
