"""The three extractors on the public e-graphs, against the best known costs.

Usage: extraction.py [SECONDS]. The solver has that long (by default 3) on each graph whose optimum
is not known.
"""

import sys
from statistics import geometric_mean

from egraphs import extract, is_close, public_graphs
from figures import Section
from harness import children_seconds


def main() -> int:
    ratios: dict[str, list[float]] = {"tree": [], "dag": [], "exact": []}
    seconds = dict.fromkeys(ratios, 0.0)
    faults = proved = 0
    print(f"{'DAG cost, and seconds':34} {'best known':>10}"
          + "".join(f" {method:>17}" for method in ratios))
    for known in public_graphs():
        row = f"{known.path.parent.name + '/' + known.path.stem:34.34} {known.dag_cost:10.6g}"
        budget = 600 if known.is_proved else sys.argv[1] if len(sys.argv) > 1 else 3
        reports = {}
        for method, found in ratios.items():
            start = children_seconds()
            report = reports[method] = extract(known.path, method, "--seconds", budget)
            spent = children_seconds() - start
            seconds[method] += spent
            found.append(known.ratio(report["dag_cost"]))
            row += f" {report['dag_cost']:10.6g} {spent:6.2f}"
        exact = reports["exact"]
        is_right = is_close(reports["tree"]["tree_cost"], known.tree_cost) and (
            exact["optimal"] and is_close(exact["dag_cost"], known.dag_cost) if known.is_proved
            else not exact["optimal"]
            or known.lower_bound - 1e-9 <= exact["dag_cost"] <= known.dag_cost + 1e-9)
        faults += not is_right
        proved += exact["optimal"]
        print(row + " optimal" * exact["optimal"] + " WRONG" * (not is_right), flush=True)
    section = Section("extraction")
    section.table(["method", "DAG cost / best known: geometric mean", "worst", "below it on",
                   "time"],
                  [[f"`{method}`", f"{geometric_mean(found):.3f}", f"{max(found):.3f}",
                    sum(ratio < 1 - 1e-6 for ratio in found), f"{seconds[method]:.1f} s"]
                   for method, found in ratios.items()])
    section.say(f"`exact` proves {proved} of {len(ratios['exact'])} optimal. {faults} results "
                "contradict a known optimum or bound.")
    section.publish()
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
