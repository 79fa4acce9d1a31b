"""Random CLIF functions give the same results in machine code as in the interpreter.

They are made to try the mid-end and the lowering driver: values with one use and with several,
loads beside stores and calls, slots that escape and that do not, comparisons that feed several
users, and edges that repeat a target with other arguments.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from harness import SKERRY_CC, run

INTEGERS = ["i8", "i16", "i32", "i64", "i128"]
TYPES = [*INTEGERS, "f32", "f64"]
BINARY = ("iadd iadd iadd isub isub imul band band bor bxor bxor ishl ushr sshr rotl rotr smin "
          "smax umin umax").split()
UNARY = "ineg bnot iabs clz ctz popcnt bitrev".split()
CONDITIONS = {"i": "eq ne slt sge sgt sle ult uge ugt ule".split(),
              "f": "ord uno eq ne one ueq lt le gt ge ult ule ugt uge".split()}
CONSTANTS = [0, 1, 2, 3, 5, 8, -1, -8, 127, 2**31 - 1, 2**31, 2**63, 0x1234_5678_9abc_def0]
BATCH = 100
CALLS = 4

# Changes the memory that it is given, so that a load that moves past a call is noticed.
CALLEE = """function %callee(i64, i64) -> i64 {
block0(v0: i64, v1: i64):
v2 = load.i64 v0
store v1, v0
return v2
}
"""


def width(ty: str) -> int:
    return int(ty[1:])


class Generator:
    """One function. Addresses differ from run to run, so they are never among its `values`."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.name = f"%seed{seed}"
        self.lines: list[str] = []
        self.count = 2
        self.is_slot_private = seed % 4 == 0
        self.values = [("v0", "i64"), ("v1", "i64")]
        self.blocks = self.random.randint(1, 7)
        self.parameters = [self.random.choices(TYPES, k=self.random.randrange(3) if i else 0)
                           for i in range(self.blocks)]

    def new_name(self) -> str:
        self.count += 1
        return f"v{self.count - 1}"

    def add(self, text: str) -> str:
        name = self.new_name()
        self.lines.append(f"{name} = {text}")
        return name

    def value(self, ty: str, depth: int = 2) -> str:
        known = [name for name, its_type in self.values if its_type == ty]
        if known and (depth <= 0 or self.random.random() < 0.35):
            return self.random.choice(known[-3:] if self.random.random() < 0.7 else known)
        name = self.expression(ty, depth - 1)
        self.values.append((name, ty))
        return name

    def place(self, depth: int) -> str:
        """Flags and an address, within the first 56 bytes of the slot."""
        pick = self.random.choice
        address = self.add("stack_addr.i64 ss0") if pick([0, 1]) else self.base
        if depth > 0 and not self.is_slot_private and pick([0, 0, 1]):
            index = self.add(f"band_imm {self.value('i64', depth)}, 3")
            offset = self.add(f"ishl_imm {index}, {pick(range(4))}")
            address = self.add(f"iadd {address}, {offset}")
        flags = pick(["", "notrap", "notrap", "notrap big",
                      "little" if self.is_slot_private else "volatile"])
        return f"{flags} {{}}{address}+{pick([0, 0, 0, 4, 8, 15])}"

    def condition(self, depth: int) -> str:
        ty = self.random.choice(TYPES)
        if ty in INTEGERS and self.random.random() < 0.5:
            return self.value(self.random.choice([ty, "i8"]), depth)
        return self.comparison(ty, depth)

    def comparison(self, ty: str, depth: int) -> str:
        name = self.add(f"{ty[0]}cmp {self.random.choice(CONDITIONS[ty[0]])} "
                        f"{self.value(ty, depth)}, {self.value(ty, depth)}")
        self.values.append((name, "i8"))
        return name

    def expression(self, ty: str, depth: int) -> str:
        pick = self.random.choice
        kind = pick(range(10 if depth >= 0 else 3))
        if kind < 2:
            return self.add(f"load.{ty} {self.place(depth).format('')}")
        if kind == 3:
            return self.add(f"select {self.condition(depth)}, {self.value(ty, depth)}, "
                            f"{self.value(ty, depth)}")
        if ty not in INTEGERS:
            if kind < 6:
                return self.add(f"fcvt_from_sint.{ty} {self.value(pick(INTEGERS), depth)}")
            exact = self.add(f"{pick(['fadd', 'fsub', 'fmul', 'fdiv', 'fmin'])} "
                             f"{self.value(ty, depth)}, {self.value(ty, depth)}")
            # The bits of a NaN are a choice.
            is_nan = self.add(f"fcmp uno {exact}, {exact}")
            return self.add(f"select {is_nan}, {self.add(f'{ty}const +NaN')}, {exact}")
        if kind == 2 and ty == "i128":
            return self.add(f"iconcat {self.value('i64', depth)}, {self.value('i64', depth)}")
        if kind == 2:
            return self.add(f"iconst.{ty} {pick(CONSTANTS) % 2**width(ty)}")
        if kind < 6:
            return self.conversion(ty, pick(TYPES), depth)
        x, y = self.value(ty, depth), self.value(ty, depth)
        kind = pick(range(20))
        if kind < 2:
            return self.add(f"{pick(UNARY + ['bswap'] * (ty != 'i8'))} {x}")
        if kind < 4:
            divisor = y
            if ty != "i128" and pick(range(4)) > 0:
                divisor = self.add(f"iconst.{ty} {pick(range(2, 100))}")
            return self.add(f"{pick(['udiv', 'sdiv', 'urem', 'srem'])} {x}, {divisor}")
        return self.add(f"{pick([*BINARY, 'umulhi', 'smulhi'])} {x}, {y}")

    def conversion(self, ty: str, other: str, depth: int) -> str:
        if ty == "i8" and self.random.random() < 0.5:
            return self.comparison(other, depth)
        if other not in INTEGERS:
            operator = "bitcast" if width(other) == width(ty) else "fcvt_to_sint_sat"
        elif width(other) < width(ty):
            operator = self.random.choice(["uextend", "sextend"])
        else:
            operator = "ireduce" if width(other) > width(ty) else "bmask"
        return self.add(f"{operator}.{ty} {self.value(other, depth)}")

    def statement(self) -> None:
        kind, ty = self.random.randrange(20), self.random.choice(TYPES)
        if kind < 5:
            self.lines.append("store " + self.place(1).format(f"{self.value(ty)}, "))
        elif kind < 9:
            ty = self.random.choice(INTEGERS)
            place = self.place(1)
            old = self.add(f"load.{ty} {place.format('')}")
            if kind == 5:
                self.values.append((old, ty))
            new = self.add(f"{self.random.choice(['iadd', 'isub', 'bxor'])} {old}, "
                           f"{self.value(ty, 1)}")
            self.lines.append("store " + place.format(f"{new}, "))
        elif kind < 11 and not self.is_slot_private:
            self.values.append((self.add(f"call fn0({self.base}, {self.value('i64')})"), "i64"))
        elif kind == 11 and self.random.random() < 0.2:
            trap = self.random.choice(["trapz", "trapnz"])
            self.lines.append(f"{trap} {self.condition(1)}, user1")
        else:
            self.value(ty, 3)

    def edge(self, target: int) -> str:
        return f"block{target}({', '.join(self.value(ty, 1) for ty in self.parameters[target])})"

    def terminator(self, block: int, targets: list[int]) -> str:
        if not targets:
            total = self.value("i64")
            for offset in range(0, 56, 8):
                scaled = self.add(f"imul_imm {total}, 1000003")
                total = self.add(f"iadd {scaled}, {self.add(f'stack_load.i64 ss0+{offset}')}")
            return f"return {total}, {self.value('i8')}"
        edges = [self.edge(target) for target in targets]
        if targets[0] <= block:
            fuel = self.add(f"iadd_imm {self.add('stack_load.i32 ss0+56')}, -1")
            self.lines.append(f"stack_store {fuel}, ss0+56")
            return f"brif {self.add(f'icmp_imm sgt {fuel}, 0')}, {', '.join(edges)}"
        if len(edges) == 1:
            return f"jump {edges[0]}"
        if len(edges) == 2:
            return f"brif {self.condition(2)}, {', '.join(edges)}"
        index = self.add(f"band_imm {self.value('i32')}, 3")
        return f"br_table {index}, {edges[0]}, [{', '.join(edges[1:])}]"

    def successors(self, block: int) -> list[int]:
        """The next block is always one, and only the first of two may go back."""
        if block == self.blocks - 1:
            return []
        if block > 0 and self.random.random() < 0.3:
            return [self.random.randint(1, block), block + 1]
        later = range(block + 1, self.blocks)
        return [*self.random.choices(later, k=self.random.choice([0, 1, 1, 3])), block + 1]

    def text(self) -> str:
        graph = [self.successors(block) for block in range(self.blocks)]
        self.base = self.add("stack_addr.i64 ss0")
        for offset in range(0, 56, 8):
            word = self.add(f"rotl_imm v{offset // 8 % 2}, {offset}")
            self.lines.append(f"stack_store {word}, ss0+{offset}")
        self.lines.append(f"stack_store {self.add('iconst.i32 4')}, ss0+56")
        defined: list[list[tuple[str, str]]] = []
        for block, targets in enumerate(graph):
            inherited = [value for above in range(block) if dominates(graph, above, block)
                         for value in defined[above]]
            if block > 0:
                own = [(self.new_name(), ty) for ty in self.parameters[block]]
                self.lines.append(f"block{block}({', '.join(f'{v}: {ty}' for v, ty in own)}):")
                self.values = inherited + own
            for _ in range(self.random.randrange(6)):
                self.statement()
            self.lines.append(self.terminator(block, targets))
            defined.append(self.values[len(inherited):])
        calls = [f"; print: {self.name}({self.random.getrandbits(64):#x}, "
                 f"{self.random.choice(CONSTANTS)})" for _ in range(CALLS)]
        return "\n".join([f"function {self.name}(i64, i64) -> i64, i8 {{", "ss0 = explicit_slot 64",
                          "fn0 = %callee(i64, i64) -> i64", "block0(v0: i64, v1: i64):",
                          *self.lines, "}", *calls, ""])


def dominates(graph: list[list[int]], above: int, below: int) -> bool:
    seen, waiting = {above}, [0]
    while waiting:
        if (block := waiting.pop()) not in seen:
            seen.add(block)
            waiting += graph[block]
    return below not in seen


def check(seeds: range, path: Path, flags: list[str], levels: list[str]) -> tuple[int, int]:
    """The calls that returned, and the results that differ."""
    path.write_text(CALLEE + "".join(Generator(seed).text() for seed in seeds))

    def outcomes(*options: str) -> list[str]:
        return run(SKERRY_CC, "run", path, "--strict", *flags, *options).stdout.splitlines()[:-1]

    expected = outcomes("--interpret", "-O0")
    differences = 0
    for level in levels:
        for native, interpreted in zip(outcomes(level), expected, strict=True):
            if native != interpreted:
                print(f"at {level}, {native}, but interpreted, {interpreted}", flush=True)
                differences += 1
    return sum(not line.endswith("trap") for line in expected), differences


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=20000, help="the number of functions")
    parser.add_argument("--target", default="x86_64", help="the instruction set")
    parser.add_argument("--features", help="its extensions, as skerry-cc takes them")
    parser.add_argument("--show", action="store_true", help="print the first function, and stop")
    parser.add_argument("--levels", default="0,2", help="of optimisation")
    options = parser.parse_args()
    levels = [f"-O{level}" for level in options.levels.split(",")]
    if options.show:
        print(CALLEE + Generator(options.first).text())
        return 0
    seeds = range(options.first, options.first + options.count)
    flags = [f"--target={options.target}"]
    if options.features:
        flags.append(f"--features={options.features}")
    with tempfile.TemporaryDirectory(prefix="skerry-lowering-") as folder:
        counts = [check(seeds[i:i + BATCH], Path(folder) / "random.clif", flags, levels)
                  for i in range(0, len(seeds), BATCH)]
    returned, differences = map(sum, zip(*counts))
    print(f"{len(seeds)} functions, {returned} of {CALLS * len(seeds)} calls returned, "
          f"{differences} results differ")
    return 1 if differences or not returned else 0


sys.exit(main())
