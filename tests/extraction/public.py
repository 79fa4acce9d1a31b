"""The extractors reach the stated costs of the public e-graphs."""

import unittest
from statistics import geometric_mean

from egraphs import extract, is_close, public_graphs

GRAPHS = public_graphs()


class PublicGraphs(unittest.TestCase):
    def test_tree_costs_are_the_optima(self) -> None:
        for known in GRAPHS:
            report = extract(known.path, "tree")
            self.assertTrue(report["optimal"], known.path)
            self.assertTrue(is_close(report["tree_cost"], known.tree_cost), known.path)

    def test_the_heuristic_is_within_two_percent(self) -> None:
        ratios = [known.ratio(extract(known.path, "dag")["dag_cost"]) for known in GRAPHS]
        self.assertLess(geometric_mean(ratios), 1.02)

    def test_exact_costs_are_the_proved_optima(self) -> None:
        for known in GRAPHS:
            if known.is_proved:
                report = extract(known.path, "exact", "--seconds", 500)
                self.assertTrue(report["optimal"], known.path)
                self.assertTrue(is_close(report["dag_cost"], known.dag_cost), known.path)

    def test_a_solver_out_of_time_claims_no_optimum(self) -> None:
        known, = (known for known in GRAPHS if known.path.parent.name == "maxsat")
        self.assertFalse(extract(known.path, "exact", "--seconds", 1)["optimal"])


if __name__ == "__main__":
    unittest.main()
