"""Edge and random operands, three at a time."""

import random
from collections.abc import Callable

from reference import Format

Draw = Callable[[random.Random], tuple[int, int, int]]


def draw_integers(n: int) -> Draw:
    least = 1 << (n - 1)
    pairs = [(least, -1), (1, 0), (-1, 0), (0, 0), (-1, n), (least + 1, n - 1), (least - 1, 1)]

    def one(chance: random.Random) -> int:
        power = 1 << chance.randrange(n)
        # A float's significand ends after 24 or 53 bits, and half a unit more is a tie.
        tie = power | power >> chance.choice((24, 53)) | power >> chance.choice((0, 23, 52))
        value = chance.choice([0, least, power, tie, chance.randrange(n + 2), chance.getrandbits(n),
                               chance.getrandbits(n) % power])
        return (chance.choice((1, 1, -1)) * value + chance.choice((0, 0, 1, -1))) % 2 ** n

    def draw(chance: random.Random) -> tuple[int, int, int]:
        a, b = pairs.pop() if pairs else (one(chance), one(chance))
        return a % 2 ** n, b % 2 ** n, chance.choice((a % 2 ** n, one(chance), one(chance)))

    return draw


def draw_floats(form: Format, near: int = 0) -> Draw:
    """Often near 2 ** `near`, and often such that a sum or a fused product cancels."""
    def one(chance: random.Random) -> int:
        power = form.bits(2 ** near) - (chance.randrange(3) << form.fraction)
        size = chance.choice([
            0, form.infinity, form.nan, 1 << form.fraction, chance.getrandbits(form.fraction),
            power, power, power + chance.getrandbits(form.fraction),
            form.bits(chance.randrange(20) / 2),
            form.bits(2 ** (form.fraction - 1) + 0.5), chance.getrandbits(form.width)])
        nearby = size + chance.choice((0, 0, 1, -1))
        return (nearby + chance.choice((0, form.sign))) % 2 ** form.width

    def draw(chance: random.Random) -> tuple[int, int, int]:
        a, b, c = one(chance), one(chance), one(chance)
        product = form.fma(form.value(a), form.value(b), 0.0)
        return chance.choice([(a, b, c), (a, b, c), (a, a ^ form.sign, c), (a, a, c),
                              (a, b, product ^ form.sign)])

    return draw
