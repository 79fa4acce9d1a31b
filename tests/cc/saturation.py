"""`--saturate` finds what the ægraph cannot, and what it gives agrees with the interpreter."""

import random
import re
import unittest

from harness import SKERRY_CC, ScratchCase, run

HEADER = "function %f(i32, i32, i32) -> i32 {\nblock0(v0: i32, v1: i32, v2: i32):\n"
OPERATORS = ["iadd"] * 3 + ["isub"] * 2 + ["imul", "band", "bor", "bxor", "bxor", "ishl", "ushr",
                                           "umin", "smax"]


def random_function(chance: random.Random, name: str) -> str:
    """Four blocks, of which one is a loop. Few values, so that equalities abound."""
    width = chance.choice([8, 32, 64])
    kind = f"i{width}"
    lines = [f"function %{name}({kind}, {kind}) -> {kind} {{"]
    numbers = iter(range(10, 1000))

    def define(text: str) -> str:
        value = f"v{next(numbers)}"
        lines.append(f"{value} = {text}")
        return value

    def compute(values: list[str]) -> list[str]:
        values = list(values)
        for _ in range(chance.randint(3, 9)):
            x, y, roll = chance.choice(values[-2:]), chance.choice(values), chance.random()
            if roll < 0.15:
                y = define(f"iconst.{kind} {chance.choice([1, 2, 3, 7, 8, -1])}")
            elif roll < 0.3:  # A value that is known only from here on.
                y = define(f"udiv {y}, {define(f'bor {x}, {one}')}")
                values.append(y)
            elif roll < 0.4:
                y = define(f"select {define(f'icmp ult {x}, {y}')}, {y}, {chance.choice(values)}")
            values.append(define(f"{chance.choice(OPERATORS)} {x}, {y}"))
        return values

    lines.append(f"block0(v0: {kind}, v1: {kind}):")
    one = define(f"iconst.{kind} 1")
    entry = compute(["v0", "v1"])
    lines += [f"brif {chance.choice(entry)}, block1({entry[-1]}, {one}), block2",
              f"block1(v2: {kind}, v3: {kind}):"]
    loop = compute([*entry, "v2"])
    count = define(f"iadd v3, {one}")
    again = define(f"icmp ult {count}, {define(f'iconst.{kind} 4')}")
    lines += [f"brif {again}, block1({loop[-1]}, {count}), block3({loop[-2]})", "block2:"]
    lines += [f"jump block3({compute(entry)[-1]})", f"block3(v4: {kind}):"]
    result = define(f"bxor {compute([*entry, 'v4'])[-1]}, v4")
    return "\n".join([*lines, f"return {result}", "}", ""])


class Saturation(ScratchCase):
    def optimised(self, body: str, *flags: str) -> str:
        path = self.write("f.clif", f"{HEADER}{body}\n}}")
        return run(SKERRY_CC, "opt", path, *flags).stdout

    def test_it_shares_what_association_hides(self) -> None:
        body = """v3 = imul v0, v1
                  v4 = imul v3, v2
                  v5 = imul v1, v2
                  v6 = imul v0, v5
                  v7 = rotl v4, v6
                  return v7"""
        self.assertEqual(self.optimised(body).count("imul"), 4)
        self.assertEqual(self.optimised(body, "--saturate").count("imul"), 2)

    def test_an_equality_does_not_bring_in_a_later_value(self) -> None:
        # v3 also equals v5 - v4, which is cheaper, but v4 needs v3.
        body = """v3 = imul v0, v1
                  v4 = udiv v2, v3
                  v5 = iadd v3, v4
                  v6 = isub v5, v4
                  v7 = rotl v6, v5
                  return v7"""
        text = self.optimised(body, "--saturate", "--passes", "tidy")
        self.assertEqual(re.findall(r"= (\w+)", text), ["imul", "udiv", "iadd", "rotl"])

    def test_random_functions_against_the_interpreter(self) -> None:
        chance = random.Random(1)
        functions = [random_function(chance, f"f{i}") for i in range(120)]
        calls = [[f"%f{i}({chance.randint(-128, 127)}, {chance.randint(-128, 127)})"
                  for _ in range(8)] for i in range(len(functions))]

        def checks(line: str) -> str:
            return "".join(text + "".join(line.format(call) for call in own)
                           for text, own in zip(functions, calls))

        path = self.write("random.clif", checks("; print: {}\n"))
        printed = run(SKERRY_CC, "run", path, "--interpret", "-O0").stdout
        results = dict(re.findall(r"(%f\d+\(.*\)) -> (.*)", printed))
        calls = [[f"{call} == {results[call]}" for call in own] for own in calls]
        path = self.write("random.clif", checks("; run: {}\n"))
        # With only `tidy` before it, saturation has all the work to do.
        for flags in (["--passes", "tidy"], []):
            done = run(SKERRY_CC, "run", path, "--interpret", "--saturate", "--stats", *flags)
            self.assertEqual(done.stdout, "960 passed, 0 failed, 0 skipped\n")
            improved = int(re.search(r"saturation: (\d+) of", done.stderr)[1])
            self.assertGreater(improved, 100 if flags else 0)
        wrong = self.write("wrong.clif", path.read_text().replace("= isub", "= iadd"))
        run(SKERRY_CC, "run", wrong, "--interpret", "--saturate-nodes", 1, status=1)

    def test_limits(self) -> None:
        body = "".join(f"v{i} = {'iadd' if i % 3 else 'isub'} v{i - 1}, v{i % 3}\n"
                       for i in range(3, 3000))
        path = self.write("long.clif", f"{HEADER}{body}return v2999\n}}")
        done = run(SKERRY_CC, "opt", path, "--saturate-nodes", 200, "--passes", "tidy", "--stats")
        self.assertRegex(done.stderr, r"saturation: . of 1 blocks .*; node limit: 1")
        run(SKERRY_CC, "opt", path, "--saturate", "-O0", status=2)
        run(SKERRY_CC, "opt", path, "--saturate-nodes", 0, status=2)


if __name__ == "__main__":
    unittest.main()
