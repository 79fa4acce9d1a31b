"""No encoding of the prover loses a counterexample.

Most wrong rules are refuted by samples, and never meet an encoding. So each lemma here says that a
random expression does not have the value that tests/proofs/reference.py gives it at one point,
which no sample finds. Every one is false, and none may be proved.
"""

import argparse
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "proofs"))

import reference
from draws import draw_floats, draw_integers
from proofs import Report
from reference import Format, Table

BUDGET = 60_000
KEY = "#xfffffffbffffffef"  # Two primes.

# Ways to say that `key` is KEY. The prover stops at the first encoding whose solution is real, so
# the harder ways take it further down its ladder.
HAYSTACKS = [
    f"(= key {KEY})",
    f"(= (bvmul key 12345) (bvmul {KEY} 12345))",
    "(= (bvmul (bvlshr key 32) (bvand key 0xffffffff)) 0xffffffea00000055)",
]
WIDTHS = [1, 2, 3, 8, 8, 13, 16, 32, 32, 64]


class Needle:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.width = n = chance.choice(WIDTHS)
        self.format = Format(n) if n >= 32 and chance.random() < 0.25 else None
        draw = draw_floats(self.format) if self.format else draw_integers(n)
        self.values = [draw(chance) for _ in range(12)]

    def literal(self, value: int) -> tuple[str, int]:
        return f"#b{value:0{self.width}b}", value

    def table(self) -> Table:
        """Some operations whose operands and results all have the needle's width."""
        n, choose = self.width, self.chance.choice
        if self.format:
            tables = [(n, self.format.operations()), (1, self.format.tests()),
                      (n, self.format.from_integers(n) | self.format.to_integers(n))]
            width, table = choose(tables + tables[:1])
        else:
            tables = [(1, reference.tests(n)), *reference.resizings(n),
                      *zip((2 * n + 2, 1), reference.integers(n)),
                      *zip((2 * n + 2, 1), reference.integers(n, "(to_int (bv2int {}))"))]
            width, table = choose(tables + 10 * [(n, reference.arithmetic(n))])
        low = choose((0, max(width - n, 0), self.chance.randint(0, max(width - n, 0))))
        wrap = f"(extract {low + n - 1} {low} {{}})" if width >= n else f"(zero_ext {n} {{}})"
        mask = 2 ** min(n, width) - 1
        return {wrap.format(text): lambda a, b, c, f=f: int(f(a, b, c)) >> low & mask
                for text, f in table.items()}

    def expression(self, depth: int) -> tuple[str, int]:
        if depth == 0 or self.chance.random() < 0.1:
            if self.chance.random() < 0.3:
                return self.literal(self.chance.choice(self.values)[0])
            return self.chance.choice(list(zip("xyz", self.values[-1])))
        text, function = self.chance.choice(list(self.table().items()))
        parts = {name: self.expression(depth - 1) for name in "abc"}
        bindings = " ".join(f"({name}{depth} {parts[name][0]})" for name in parts
                            if re.search(rf"\b{name}\b", text))
        body = re.sub(r"\b[abc]\b", rf"\g<0>{depth}", text)
        return (f"(let ({bindings}) {body})" if bindings else body,
                function(*(value for _, value in parts.values())))

    def lemma(self, name: str, is_false: bool = True) -> str:
        text, value = self.expression(self.chance.randint(1, 3))
        facts = [self.chance.choice(HAYSTACKS),
                 f"({'=' if is_false else '!='} {text} {self.literal(value)[0]})"]
        # The fewer other solutions there are, the more an encoding must get this one right.
        for variable, at in zip("xyz", self.values[-1]):
            bound = self.literal(at)[0]
            ways = [f"(= {variable} {bound})",
                    f"(bvule {variable} {bound}) (bvuge {variable} {bound})",
                    f"(= (bvadd {variable} (truncate {self.width} key)) "
                    f"(bvadd {bound} (truncate {self.width} {KEY})))"]
            facts.append(self.chance.choice(ways))
        variables = " ".join(f"({variable} (bv {self.width}))" for variable in "xyz")
        return f"(lemma {name} ((key (bv 64)) {variables}) (not (and {' '.join(facts)})))\n"


def states(lemmas: list[str]) -> list[str]:
    with tempfile.NamedTemporaryFile("w", prefix="skerry-needles-", suffix=".rules") as file:
        print("".join(lemmas), file=file, flush=True)
        report = Report(file.name, "--no-cache", "-j", 1, "--budget", BUDGET, timeout=3600)
    assert len(report.entries) == len(lemmas), report.stderr[:4000]
    return [entry["state"] for entry in report.entries]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    # With the opposite claim a lemma is true, which shows what a lost counterexample looks like.
    opposites = Counter(states([Needle(chance).lemma(f"true{i}", False) for i in range(20)]))
    assert opposites["proved"] >= 5 and not opposites["refuted"], opposites
    lemmas = [Needle(chance).lemma(f"false{i}") for i in range(options.count)]
    found = states(lemmas)
    for lemma, state in zip(lemmas, found):
        if state == "proved":
            print(f"FAULT: this false lemma is proved: {lemma}")
    print(f"{len(lemmas)} false lemmas: {dict(Counter(found).most_common())}")
    return 1 if "proved" in found else 0


sys.exit(main())
