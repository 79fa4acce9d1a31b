"""What each operator of the specification language gives, written from its definition.

The evaluator, the generated C++ and the Z3 encoding all start from one elaboration, and would agree
on a mistake in it. These functions share nothing with them.
"""

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction

# An expression over the operands a, b and c, and its value for them. A truth value counts as a bit.
Table = dict[str, Callable[[int, int, int], int]]

ORDERS = {"lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


def signed(value: int, width: int) -> int:
    return value - (value >> (width - 1) << width)


def bit(condition: str) -> str:
    return f"(if {condition} #b1 #b0)"


def euclid(a: int, b: int) -> tuple[int, int]:
    return ((a - a % abs(b)) // b, a % abs(b)) if b else (0, a)


def truncated(a: int, b: int) -> int:
    return math.trunc(Fraction(a, b)) if b else (1 if a < 0 else -1)


def arithmetic(n: int) -> Table:
    """These have results of `n` bits, to which the values are cut."""
    def s(value: int) -> int:
        return signed(value, n)

    table: Table = {
        "(bvnot a)": lambda a, b, c: ~a,
        "(bvneg a)": lambda a, b, c: -a,
        "(bvand a b c)": lambda a, b, c: a & b & c,
        "(bvor a b)": lambda a, b, c: a | b,
        "(bvxor a b)": lambda a, b, c: a ^ b,
        "(bvadd a b c)": lambda a, b, c: a + b + c,
        "(bvsub a b)": lambda a, b, c: a - b,
        "(bvmul a b)": lambda a, b, c: a * b,
        "(bvudiv a b)": lambda a, b, c: a // b if b else -1,
        "(bvurem a b)": lambda a, b, c: a % b if b else a,
        "(bvsdiv a b)": lambda a, b, c: truncated(s(a), s(b)),
        "(bvsrem a b)": lambda a, b, c: s(a) - truncated(s(a), s(b)) * s(b),
        "(bvshl a b)": lambda a, b, c: a << min(b, n),
        "(bvlshr a b)": lambda a, b, c: a >> min(b, n),
        "(bvashr a b)": lambda a, b, c: s(a) >> min(b, n),
        "(rotl a b)": lambda a, b, c: a << b % n | a >> (n - b % n),
        "(rotr a b)": lambda a, b, c: a >> b % n | a << (n - b % n),
        "(popcnt a)": lambda a, b, c: a.bit_count(),
        "(clz a)": lambda a, b, c: n - a.bit_length(),
        "(ctz a)": lambda a, b, c: (a & -a).bit_length() - 1 if a else n,
        "(cls a)": lambda a, b, c: n - 1 - max(s(a), ~s(a)).bit_length(),
        "(rev a)": lambda a, b, c: int(f"{a:0{n}b}"[::-1], 2),
        "(if (bvult a b) b c)": lambda a, b, c: b if a < b else c,
        f"(any (bv {n}) b)": lambda a, b, c: b,
        f"(as -1 (bv {n}))": lambda a, b, c: -1,
        f"(int2bv {n} (widthof a))": lambda a, b, c: n,
    }
    if n % 8 == 0:
        table["(bswap a)"] = lambda a, b, c: int.from_bytes(a.to_bytes(n // 8, "big"), "little")
    return table


def tests(n: int) -> Table:
    table: Table = {
        "(= a b)": lambda a, b, c: a == b,
        "(!= a b)": lambda a, b, c: a != b,
        "(bvsaddo a b)": lambda a, b, c:
            not -2 ** (n - 1) <= signed(a, n) + signed(b, n) < 2 ** (n - 1),
        "(and (bvult a b) (not (bvult b c)))": lambda a, b, c: a < b >= c,
        "(or (bvult a b) (bvult b c))": lambda a, b, c: a < b or b < c,
        "(xor (bvult a b) (bvult b c))": lambda a, b, c: (a < b) != (b < c),
        "(=> (bvult a b) (bvult b c))": lambda a, b, c: a >= b or b < c,
    }
    for name, holds in ORDERS.items():
        table[f"(bvu{name} a b)"] = lambda a, b, c, holds=holds: holds(a, b)
        table[f"(bvs{name} a b)"] = lambda a, b, c, holds=holds: holds(signed(a, n), signed(b, n))
    return {bit(text): value for text, value in table.items()}


def resizings(n: int) -> list[tuple[int, Table]]:
    """Tables by the width of their results."""
    half, wide = (n + 1) // 2, min(2 * n + 1, 512)
    tables = [
        (half, {f"(extract {n - 1} {n - half} a)": lambda a, b, c: a >> (n - half),
                f"(truncate {half} a)": lambda a, b, c: a,
                f"(conv_to {half} b)": lambda a, b, c: b}),
        (wide, {f"(zero_ext {wide} a)": lambda a, b, c: a,
                f"(sign_ext {wide} a)": lambda a, b, c: signed(a, n),
                f"(conv_to {wide} b)": lambda a, b, c: b})]
    if 2 * n <= 512:
        tables.append((2 * n, {"(concat a b)": lambda a, b, c: a << n | b,
                               "(replicate c 2)": lambda a, b, c: c << n | c}))
    return tables


def integers(n: int, number: str = "(bv2int {})") -> tuple[Table, Table]:
    """Integers of `2 * n + 2` bits, and comparisons."""
    x, y, z = number.format("a"), number.format("b"), "(bv2nat c)"
    numbers: Table = {
        f"(+ {x} {y} {z})": lambda a, b, c: a + b + c,
        f"(- {x} {z})": lambda a, b, c: a - c,
        f"(- {x})": lambda a, b, c: -a,
        f"(+ {x} -3)": lambda a, b, c: a - 3,
        f"(div {x} -3)": lambda a, b, c: euclid(a, -3)[0],
        f"(* {x} {y})": lambda a, b, c: a * b,
        f"(div {x} {y})": lambda a, b, c: euclid(a, b)[0],
        f"(mod {x} {y})": lambda a, b, c: euclid(a, b)[1],
    }
    orders: Table = {bit(f"({name} {x} {z})"): lambda a, b, c, holds=holds: holds(a, c)
                     for name, holds in zip(("<", "<=", ">", ">="), ORDERS.values())}

    def on_bits(table: Table, wrap: str) -> Table:
        return {wrap.format(text): lambda a, b, c, f=f: f(signed(a, n), signed(b, n), c)
                for text, f in table.items()}

    return on_bits(numbers, f"(int2bv {2 * n + 2} {{}})"), on_bits(orders, "{}")


def reals(n: int) -> Table:
    """Each is multiplied by 1,000 and rounded down, to 64 bits."""
    def on_ratios(f: Callable[[Fraction, Fraction], Fraction]) -> Callable[[int, int, int], int]:
        return lambda a, b, c: math.floor(
            1000 * f(Fraction(signed(a, n), signed(b, n)) if b else Fraction(), Fraction(c, 3)))

    x, y = "(/ (bv2int a) (bv2int b))", "(/ (bv2nat c) 3)"
    table = {f"(+ {x} {y})": operator.add, f"(- {x} {y})": operator.sub,
             f"(* {x} {y})": operator.mul, f"(/ {x} {y})": lambda p, q: p / q if q else 0,
             f"(+ {x} (/ -7 2))": lambda p, q: p - Fraction(7, 2),
             f"(if (< {x} {y}) {x} {y})": min}
    return {f"(int2bv 64 (to_int (* 1000 {text})))": on_ratios(f) for text, f in table.items()}


def forms() -> Table:
    """Control, data and the questions about an operand, at 8 bits."""
    return {
        "(switch a (0 b) (1 c) (_ 7))": lambda a, b, c: {0: b, 1: c}.get(a, 7),
        "(fold (i 3) (sum a) (bvadd (bvmul sum b) i))": lambda a, b, c: (a * b * b + 1) * b + 2,
        "(:low (if (= a 0) (struct (low b)) (struct (low c))))": lambda a, b, c: c if a else b,
        "(let ((a b) (b a)) b)": lambda a, b, c: b,
        "(int2bv 8 (widthof (typeof a0)))": lambda a, b, c: 128,
        "(if (is_poison a0) b c)": lambda a, b, c: c,
    }


class Format:
    """IEEE floats of one width. Finite results are worked out exactly, and rounded once."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.fraction, self.bias = (23, 127) if width == 32 else (52, 1023)
        self.sign = 1 << (width - 1)
        self.infinity = (2 * self.bias + 1) << self.fraction
        self.nan = self.infinity | 1 << (self.fraction - 1)

    def value(self, bits: int) -> float:
        return struct.unpack("<f" if self.width == 32 else "<d",
                             bits.to_bytes(self.width // 8, "little"))[0]

    def bits(self, number: Fraction | float | int) -> int:
        if isinstance(number, float) and (not math.isfinite(number) or number == 0):
            sign = self.sign if math.copysign(1, number) < 0 else 0
            return self.nan if math.isnan(number) else sign | (self.infinity if number else 0)
        size = abs(Fraction(number))
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        exponent = max(exponent - (size < Fraction(2) ** exponent), 1 - self.bias)
        units = round(size / Fraction(2) ** (exponent - self.fraction))
        packed = ((exponent + self.bias - 1) << self.fraction) + units if size else 0
        return min(packed, self.infinity) | (self.sign if number < 0 else 0)

    def fma(self, x: float, y: float, z: float) -> int:
        if not (math.isfinite(x) and math.isfinite(y)) or x == 0 or y == 0:
            return self.bits(x * y + z)
        return self.bits(Fraction(x) * Fraction(y) + Fraction(z) if math.isfinite(z) else z)

    def quotient(self, x: float, y: float) -> int:
        if y == 0:
            return self.bits(x * math.copysign(math.inf, y))
        return self.bits(Fraction(x) / Fraction(y) if x and math.isfinite(x + 0 * y) else x / y)

    def whole(self, x: float, rounding: Callable[[float], int]) -> int:
        return self.bits(math.copysign(rounding(x), x) if math.isfinite(x) else x)

    def saturated(self, bits: int, least: int, most: int) -> int:
        x = self.value(bits)
        return 0 if math.isnan(x) else math.trunc(min(max(x, least), most))

    def operations(self) -> Table:
        """These have results of this width."""
        v, n = self.value, self.width
        table: Table = {
            "(fp.add a b)": lambda a, b, c: self.fma(v(a), 1.0, v(b)),
            "(fp.sub a b)": lambda a, b, c: self.fma(v(a), 1.0, -v(b)),
            "(fp.mul a b)": lambda a, b, c: self.fma(v(a), v(b), -0.0),
            "(fp.div a b)": lambda a, b, c: self.quotient(v(a), v(b)),
            "(fp.fma a b c)": lambda a, b, c: self.fma(v(a), v(b), v(c)),
            # A double has enough bits for a float's root to be rounded twice.
            "(fp.sqrt a)": lambda a, b, c: self.nan if v(a) < 0 else self.bits(math.sqrt(v(a))),
            "(fp.min a b)": lambda a, b, c: b if math.isnan(v(a)) or v(b) < v(a) else a,
            "(fp.max a b)": lambda a, b, c: b if math.isnan(v(a)) or v(b) > v(a) else a,
            "(fp.neg a)": lambda a, b, c: a ^ self.sign,
        }
        for name, rounding in {"ceil": math.ceil, "floor": math.floor, "trunc": math.trunc,
                               "nearest": round}.items():
            table[f"(fp.{name} a)"] = lambda a, b, c, f=rounding: self.whole(v(a), f)
        for name, number in {"+oo": math.inf, "-oo": -math.inf, "+zero": 0.0, "-zero": -0.0,
                             "NaN": math.nan}.items():
            table[f"(fp.{name} {n})"] = lambda a, b, c, number=number: self.bits(number)
        return table

    def tests(self) -> Table:
        v = self.value
        table: Table = {
            "(fp.isZero a)": lambda a, b, c: v(a) == 0,
            "(fp.isInfinite a)": lambda a, b, c: math.isinf(v(a)),
            "(fp.isNaN a)": lambda a, b, c: math.isnan(v(a)),
            "(fp.isNegative a)": lambda a, b, c: not math.isnan(v(a)) and a >= self.sign,
            "(fp.isPositive a)": lambda a, b, c: not math.isnan(v(a)) and a < self.sign,
        }
        for name, holds in {**ORDERS, "eq": operator.eq, "ne": operator.ne}.items():
            table[f"(fp.{name} a b)"] = lambda a, b, c, holds=holds: holds(v(a), v(b))
        return {bit(text): value for text, value in table.items()}

    def from_integers(self, n: int) -> Table:
        return {f"(to_fp {self.width} a)": lambda a, b, c: self.bits(signed(a, n)),
                f"(to_fp_unsigned {self.width} b)": lambda a, b, c: self.bits(b)}

    def to_integers(self, n: int) -> Table:
        half = 1 << (n - 1)
        return {f"(fp.to_sbv {n} a)": lambda a, b, c: self.saturated(a, -half, half - 1),
                f"(fp.to_ubv {n} b)": lambda a, b, c: self.saturated(b, 0, 2 * half - 1)}
