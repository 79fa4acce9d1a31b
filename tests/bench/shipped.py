"""Proves the shipped rules with an empty cache, and again with a full one."""

import tempfile

import harness
from figures import Section
from proving import prove

SETS = {"mid-end": harness.SOURCE / "rules" / "opt" / "midend.rules",
        **{path.parents[1].name: path
           for path in sorted(harness.SOURCE.glob("isa/*/lower/lower.rules"))}}


def main() -> None:
    rows: dict[str, list[float]] = {}
    for name, rules in SETS.items():
        with tempfile.TemporaryDirectory() as cache:
            # Another option makes it another run, which must look up each proof.
            cold, same, other = (prove([rules], "--cache", cache, "-j", 2, *more)
                                 for more in ([], [], ["--trusted"]))
        assert all(set(run.states) == {"proved"} for run in (cold, same, other)), cold.states
        rows[name] = [len(cold.report["rules"]), cold.obligations, cold.cpu_seconds, cold.seconds,
                      other.seconds, same.seconds]
    section = Section("shipped")
    total = [sum(column) for column in zip(*rows.values())]
    section.table(["rule set", "rules", "obligations", "cold, CPU", "cold", "after an edit",
                   "unchanged"],
                  [[name, f"{row[0]:,}", f"{row[1]:,}", *(f"{time:.2f} s" for time in row[2:])]
                   for name, row in {**rows, "all": total}.items()])
    section.plot("Proving each rule set with no cache, in CPU seconds",
                 {"": {name: row[2] for name, row in rows.items()}})
    section.publish(f"{total[0]:,} rules in {total[3]:.0f} s; {total[4]:.1f} s with their proofs "
                    "in the cache")


main()
