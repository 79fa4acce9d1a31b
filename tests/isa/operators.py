"""Runs each operator, at each type and in each form that has a rule, as machine code and in the
interpreter. A proof trusts each instruction and the library; this does not. The arguments are the
instruction set, and any further flags for skerry-cc."""

import itertools
import random
import struct
import sys
import unittest
from collections import Counter

import isas
from harness import SKERRY_CC, ScratchCase, run

INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f32", "f64"]
INTEGER_CONDITIONS = "eq ne slt sge sgt sle ult uge ugt ule".split()
FLOAT_CONDITIONS = "ord uno eq ne one ueq lt le gt ge ult ule ugt uge".split()
CALLS = 14
ISA = sys.argv[1]
FLAGS = [f"--target={ISA}", *sys.argv[2:]]


def width(ty):
    return int(ty[1:])


def bits_of(number, ty):
    return int.from_bytes(struct.pack("<f" if ty == "f32" else "<d", number), "little")


def edges(ty):
    top = 1 << (width(ty) - 1)
    if ty in INTEGERS:
        return [0, 1, 2, 7, width(ty) - 1, width(ty), top - 1, top, top + 1, 2 * top - 1]
    infinity = bits_of(float("inf"), ty)
    limits = [bits_of(2.0**n, ty) + step for n in (0, 7, 8, 15, 16, 31, 32, 63, 64, 127)
              for step in (-1, 0, 1)]
    sizes = [0, 1, infinity, infinity + 1, top - 1] + [bits_of(x, ty) for x in (0.5, 1.5, 2.5)]
    return [size | sign for size in 3 * sizes + limits for sign in (0, top)]


def constants(ty):
    return [0, 1, -1, 100] + {"i32": [-2**31], "i64": [-2**31, 2**31, 2**40 + 1]}.get(ty, [])


class Function:
    """Takes three i64s and narrows them, so that a narrow value has junk above it."""

    def __init__(self, *types):
        self.types = types
        self.lines = []
        self.count = 3
        self.inputs = [self.narrow(f"v{i}", ty) for i, ty in enumerate(types)]

    def add(self, text, results=1):
        names = [f"v{self.count + i}" for i in range(results)]
        self.count += results
        self.lines.append(f"{', '.join(names)} = {text}" if names else text)
        return names[0] if results == 1 else names

    def narrow(self, value, ty):
        if width(ty) < 64:
            value = self.add(f"ireduce.i{width(ty)} {value}")
        return self.add(f"bitcast.{ty} {value}") if ty in FLOATS else value

    def constant(self, ty, k):
        return self.add(f"iconst.{ty} {k}")

    def in_memory(self, value):
        """The mid-end forwards no store to a volatile load."""
        slot = self.add("stack_addr.i64 ss0+8")
        self.add(f"store volatile {value}, {slot}", 0)
        return slot

    def reloaded(self, value, ty):
        return self.add(f"load.{ty} volatile {self.in_memory(value)}")

    def any_nan(self, value, ty):
        """Arithmetic may choose a NaN's bits."""
        return self.add(f"select {self.add(f'fcmp uno {value}, {value}')}, "
                        f"{self.add(f'{ty}const +NaN')}, {value}")

    def returns(self, *results):
        values = [self.add(f"bitcast.i{width(ty)} {value}") if ty in FLOATS else value
                  for value, ty in results]
        self.add(f"return {', '.join(values)}", 0)
        self.results = [f"i{width(ty)}" for _, ty in results]
        return self

    def branches_on(self, condition):
        self.add(f"brif {condition}, block1(v0), block1(v1)", 0)
        self.lines.append("block1(v99: i64):")
        return self.returns(("v99", "i64"))

    def text(self, name, generator):
        out = [f"function %{name}(i64, i64, i64) -> {', '.join(self.results)} {{",
               "ss0 = explicit_slot 96", "block0(v0: i64, v1: i64, v2: i64):", *self.lines, "}"]
        for call in range(CALLS * (4 if self.types in (("f32",), ("f64",)) else 1)):
            arguments = [generator.getrandbits(64) for _ in range(3)]
            for i, ty in enumerate(self.types):
                low = generator.choice(edges(ty)) if call % 4 else arguments[i]
                if i == 1 and call % 7 == 1:
                    low = arguments[0]
                arguments[i] = arguments[i] >> width(ty) << width(ty) | low % 2**width(ty)
            out.append(f"; print: %{name}({', '.join(map(hex, arguments))})")
        return out


def plain(operator, result, *types, is_arithmetic=False):
    f = Function(*types)
    value = f.add(f"{operator} {', '.join(f.inputs)}")
    return f.returns((f.any_nan(value, result) if is_arithmetic else value, result))


def with_two_results(operator, results, *types):
    f = Function(*types)
    return f.returns(*zip(f.add(f"{operator} {', '.join(f.inputs)}", 2), results))


def second_operands(ty, numbers):
    """Functions and a second operand for each: a register, a load, and constants."""
    f = Function(ty, ty)
    yield f, f.inputs[1]
    f = Function(ty, ty)
    yield f, f.reloaded(f.inputs[1], ty)
    for k in numbers:
        f = Function(ty)
        yield f, f.constant(ty, k)


def arithmetic(ty):
    for operator in "ineg iabs bnot clz cls ctz popcnt bitrev".split() + ["bswap"] * (ty != "i8"):
        yield plain(operator, ty, ty)
    for operator in "smin smax umin umax umulhi smulhi".split():
        yield plain(operator, ty, ty, ty)
    yield plain("bitselect", ty, ty, ty, ty)
    for operator in "iadd isub imul band bor bxor udiv urem sdiv srem".split():
        numbers = [-1, 7] if operator[1:] in ("div", "rem") else constants(ty)
        for f, y in second_operands(ty, numbers + [3, 5, 9] * (operator == "imul")):
            yield f.returns((f.add(f"{operator} {f.inputs[0]}, {y}"), ty))
    for operator in "uadd sadd usub ssub umul smul".split():
        yield with_two_results(f"{operator}_overflow", (ty, "i8"), ty, ty)
    for operator in ("uadd_overflow_cin", "sadd_overflow_cin", "usub_overflow_bin",
                     "ssub_overflow_bin"):
        yield with_two_results(operator, (ty, "i8"), ty, ty, "i8")
    if width(ty) >= 32:
        f = Function(ty, ty)
        yield f.returns((f.add(f"uadd_overflow_trap {', '.join(f.inputs)}, user1"), ty))
    for k in range(5):
        f = Function(ty, ty)
        shifted = f.add(f"ishl {f.inputs[1]}, {f.constant('i8', k)}")
        yield f.returns((f.add(f"iadd {f.inputs[0]}, {shifted}"), ty))
    f = Function(ty, ty)
    total = f.add(f"iadd {', '.join(f.inputs)}")
    yield f.returns((f.add(f"iadd {total}, {f.constant(ty, -100)}"), ty))


def shifts(ty):
    for operator in "ishl ushr sshr rotl rotr".split():
        for amount in ("i8", "i64"):
            yield plain(operator, ty, ty, amount)
        for k in (0, 1, 7, width(ty) + 3):
            f = Function(ty)
            yield f.returns((f.add(f"{operator} {f.inputs[0]}, {f.constant('i32', k)}"), ty))


def conversions(ty):
    for other in INTEGERS:
        yield plain(f"bmask.{other}", other, ty)
        for operator in ("uextend", "sextend") if width(other) > width(ty) else ():
            for f, y in second_operands(ty, []):
                yield f.returns((f.add(f"{operator}.{other} {y}"), other))
        if width(other) == 2 * width(ty):
            yield plain("iconcat", other, ty, ty)
            yield with_two_results("isplit", (ty, ty), other)
    for other, sign in itertools.product(FLOATS, "su"):
        yield plain(f"fcvt_from_{sign}int.{other}", other, ty)
        yield plain(f"fcvt_to_{sign}int.{ty}", ty, other)
        yield plain(f"fcvt_to_{sign}int_sat.{ty}", ty, other)
    for operator in "iadd isub band bor bxor ishl ushr sshr rotl rotr".split() * (ty == "i32"):
        for f, y in second_operands(ty, [-3, 32]):
            narrow = f.add(f"{operator} {f.inputs[0]}, {y}")
            yield f.returns((f.add(f"uextend.i64 {narrow}"), "i64"))


def conditions(ty):
    names = INTEGER_CONDITIONS if ty in INTEGERS else FLOAT_CONDITIONS
    operator = "icmp" if ty in INTEGERS else "fcmp"
    for name in names:
        for f, y in second_operands(ty, [0, -1] * (ty in INTEGERS)):
            yield f.returns((f.add(f"{operator} {name} {f.inputs[0]}, {y}"), "i8"))
        f = Function(ty, ty)
        yield f.branches_on(f.add(f"{operator} {name} {', '.join(f.inputs)}"))
        f = Function(ty, ty)
        holds = f.add(f"{operator} {name} {', '.join(f.inputs)}")
        yield f.returns((f.add(f"select {holds}, {', '.join(f.inputs)}"), ty),
                        (f.add(f"uextend.i64 {holds}"), "i64"))
    for select, condition in itertools.product(("select", "select_spectre_guard"), ("i8", "i64")):
        yield plain(select, ty, condition, ty, ty)
    if ty in FLOATS:
        return
    for k in constants(ty):
        f = Function(ty)
        yield f.branches_on(f.add(f"band {f.inputs[0]}, {f.constant(ty, k)}"))
        f = Function(ty)
        yield f.branches_on(f.add(f"icmp slt {f.reloaded(f.inputs[0], ty)}, {f.constant(ty, k)}"))
    for trap in ("trapz", "trapnz"):
        f = Function(ty)
        f.add(f"{trap} {f.inputs[0]}, user1", 0)
        yield f.returns(("v1", "i64"))


def floats(ty):
    for operator in "fadd fsub fmul fdiv fmin fmax".split():
        for f, y in second_operands(ty, []):
            yield f.returns((f.any_nan(f.add(f"{operator} {f.inputs[0]}, {y}"), ty), ty))
    for operator in "sqrt ceil floor trunc nearest".split():
        yield plain(operator, ty, ty, is_arithmetic=True)
    yield plain("fma", ty, ty, ty, ty, is_arithmetic=True)
    other = "f64" if ty == "f32" else "f32"
    yield plain(f"{'fpromote' if ty == 'f32' else 'fdemote'}.{other}", other, ty,
                is_arithmetic=True)
    for count, operators in enumerate(("fneg fabs bnot", "fcopysign band bor bxor", "bitselect")):
        for operator in operators.split():
            yield plain(operator, ty, *[ty] * (count + 1))


def after_store(ty, store):
    """A store must change its own bytes and no others."""
    f = Function(ty, ty)
    slot = f.in_memory("v2")
    store(f, slot)
    return f.returns((f.add(f"load.i64 volatile {slot}"), "i64"))


def memory(ty):
    sizes = [size for size in (8, 16, 32) if size < width(ty) and ty in INTEGERS]
    for order in ("little", "big"):
        for load in ["load"] + [f"{sign}load{size}" for sign in "us" for size in sizes]:
            f = Function("i64")
            yield f.returns((f.add(f"{load}.{ty} volatile {order} {f.in_memory('v0')}"), ty))
        for store in ["store"] + [f"istore{size}" for size in sizes]:
            yield after_store(ty, lambda f, p: f.add(f"{store} {order} {f.inputs[0]}, {p}", 0))
    for k in constants(ty) if ty in INTEGERS else ("0.0", "-0.0", "0x1.8p0"):
        constant = f"iconst.{ty} {k}" if ty in INTEGERS else f"{ty}const {k}"
        yield after_store(ty, lambda f, p: f.add(f"store {f.add(constant)}, {p}", 0))

    def in_place(f, p):
        y = f.inputs[0] if k is None else f.constant(ty, k)
        old = f.add(f"load.{ty} volatile {p}")
        f.add(f"store volatile {f.add(f'{operator} {old}, {y}')}, {p}", 0)

    for operator in "iadd isub band bor bxor".split() * (ty in INTEGERS):
        for k in (None, -100):
            yield after_store(ty, in_place)


def addresses():
    for k, is_slot in itertools.product(range(5), (False, True)):
        f = Function("i64")
        base = f.add("stack_addr.i64 ss0+4")
        for i in range(10):
            word = f.constant("i64", 0x0123456789abcdef * (i + 1))
            f.add(f"store volatile {word}, {base}+{8 * i}", 0)
        if not is_slot:
            base = f.reloaded(base, "i64")
            f.add(f"store volatile v2, {base}+4", 0)
        index = f.add(f"ishl {f.add('band v0, ' + f.constant('i64', 3))}, {f.constant('i64', k)}")
        address = f.add(f"iadd {f.add(f'iadd {base}, {index}')}, {f.constant('i64', 20)}")
        yield f.returns((f.add(f"load.i32 volatile {address}-3"), "i32"))


def wide():
    """What the library does for an i128, and the accesses that are two instructions."""
    def joined(f, low, high):
        return f.add(f"iconcat {low}, {high}")

    for operator, high in itertools.product("udiv urem sdiv srem".split(), ("v2", None)):
        f = Function("i64", "i64", "i64")
        y = joined(f, "v0", high) if high else f.add("sextend.i128 v2")
        yield f.returns((f.add(f"{operator} {joined(f, 'v0', 'v1')}, {y}"), "i128"))
    for ty, sign in itertools.product(FLOATS, "su"):
        f = Function("i64", "i64")
        yield f.returns((f.add(f"fcvt_from_{sign}int.{ty} {joined(f, 'v0', 'v1')}"), ty))
        yield plain(f"fcvt_to_{sign}int.i128", "i128", ty)
        yield plain(f"fcvt_to_{sign}int_sat.i128", "i128", ty)
    for stored, loaded in itertools.product(("little", "big"), repeat=2):
        f = Function("i64", "i64")
        slot = f.add("stack_addr.i64 ss0+8")
        f.add(f"store volatile {stored} {joined(f, 'v0', 'v1')}, {slot}", 0)
        yield f.returns((f.add(f"load.i128 volatile {loaded} {slot}"), "i128"),
                        (f.add(f"load.i64 volatile {slot}"), "i64"))


def all_functions():
    for ty in INTEGERS:
        yield from itertools.chain(arithmetic(ty), shifts(ty), conversions(ty))
    for ty in FLOATS:
        yield from floats(ty)
    for ty in INTEGERS + FLOATS:
        yield from itertools.chain(conditions(ty), memory(ty))
    yield from addresses()
    yield from wide()


class Operators(ScratchCase):
    def test_processor_agrees_with_interpreter(self):
        generator = random.Random(1)
        texts = [f.text(f"f{i}", generator) for i, f in enumerate(all_functions())]
        calls = [(i, line) for i, text in enumerate(texts) for line in text if line.startswith(";")]
        bodies = ["".join(f"{line}\n" for line in text if not line.startswith(";"))
                  for text in texts]

        def outcomes(*options):
            path = self.write("operators.clif",
                              "".join(bodies) + "".join(f"{line}\n" for _, line in calls))
            done = run(SKERRY_CC, "run", path, "--strict", *FLAGS, *options)
            lines = done.stdout.splitlines()[:-1]
            self.assertEqual(len(lines), len(calls))
            return lines

        # A trap starts the program again, which is slow under an emulator.
        most_traps = 1 if isas.emulator(ISA) else 100
        traps, kept = Counter(), []
        for call, outcome in zip(calls, outcomes("--interpret", "-O0")):
            traps[call[0]] += outcome.endswith("-> trap")
            if not outcome.endswith("-> trap") or traps[call[0]] <= most_traps:
                kept.append((call, outcome))
        calls, expected = zip(*kept)
        self.assertEqual({line.endswith("-> trap") for line in expected}, {False, True})
        print(f"{len(texts)} functions, {len(expected)} calls")
        for level in ("-O0", "-O2"):
            for native, interpreted, (i, _) in zip(outcomes(level), expected, calls):
                if native != interpreted:
                    self.fail(f"at {level}, {native}, but interpreted, {interpreted}\n{bodies[i]}")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
