"""No division by a constant is left after the mid-end, and the code that replaces it is right."""

import random
import re
import unittest

from harness import SKERRY_CC, ScratchCase, run


def signed(value, bits):
    return (value + 2 ** (bits - 1)) % 2 ** bits - 2 ** (bits - 1)


def expected(operator, x, d, bits):
    x, d = (x % 2 ** bits, d % 2 ** bits) if operator[0] == "u" else (x, d)
    quotient = abs(x) // abs(d) * (-1 if (x < 0) != (d < 0) else 1)
    return signed(quotient if operator.endswith("div") else x - quotient * d, bits)


def divisors(bits, choose):
    near_powers = [2 ** k + step for k in (2, 3, bits // 2, bits - 2, bits - 1) for step in (-1, 1)]
    some = [choose.getrandbits(choose.randint(3, bits)) for _ in range(20)]
    sizes = range(129) if bits == 8 else [6, 10, 14, 641, *near_powers, *some]
    return sorted({signed(sign * size, bits) for size in sizes for sign in (1, -1)} - {0, -1})


def functions(bits, choose):
    for operator in ("udiv", "urem", "sdiv", "srem"):
        for index, d in enumerate(divisors(bits, choose)):
            name = f"%{operator}_{bits}_{index}"
            yield (f"function {name}(i{bits}) -> i{bits} {{\nblock0(v0: i{bits}):\n"
                   f"  v1 = iconst.i{bits} {d}\n  v2 = {operator} v0, v1\n  return v2\n}}")
            # A multiplier's error is greatest just below the last multiple.
            for top in (2 ** bits - 1, 2 ** (bits - 1), -2 ** (bits - 1)):
                last = top // d * d
                for x in (signed(x, bits) for x in (top, last - 1, last, last + 1)):
                    yield f"; run: {name}({x}) == {expected(operator, x, d, bits)}"


class Division(ScratchCase):
    def test_every_width(self):
        choose = random.Random(1)
        lines = [line for bits in (8, 16, 32, 64) for line in functions(bits, choose)]
        path = self.write("division.clif", "\n".join(lines) + "\n")
        self.assertEqual(re.findall(r"= [us](?:div|rem)\b", run(SKERRY_CC, "opt", path).stdout), [])
        count = sum(line.startswith("; run") for line in lines)
        self.assertIn(f"{count} passed, 0 failed, 0 skipped",
                      run(SKERRY_CC, "run", path, "--strict").stdout)


unittest.main()
