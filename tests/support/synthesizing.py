"""What the tests and the benchmark of synthesis share: the problems, and how to ask them."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import SKERRY, SOURCE, run

SMT, ARITH, COMB, CLIF = (SOURCE / "rules" / name / f"{name}.rules"
                          for name in ("smt", "arith", "comb", "clif"))
RISCV = SOURCE / "isa" / "riscv64" / "inst.rules"
BASIC = "iadd,isub,ineg,band,bor,bxor,bnot,ishl,ushr,sshr,icmp"


def number(k: int, ty: str = "$I32") -> str:
    return f"(iconst {ty} {k})"


def average(bias: int) -> str:
    total = f"(iadd $I64 (iadd $I64 (uextend $I64 x) (uextend $I64 y)) {number(bias, '$I64')})"
    return f"(ireduce $I32 (ushr $I64 {total} {number(1, '$I64')}))"


def compare(condition: str, left: str, right: str) -> str:
    return f"(icmp $I8 (IntCC.{condition}) {left} {right})"


LOWEST = f"(ishl $I32 {number(1)} (ctz $I32 x))"
RUN_END = "(iadd $I32 (ctz $I32 x) (ctz $I32 (bnot $I32 (ushr $I32 x (ctz $I32 x)))))"
NEGATIVE = compare("SignedLessThan", "x", number(0))

# Plain definitions at 32 bits, which count bits, choose, or work at 64.
PUZZLES = {
    "clear the lowest set bit": f"(band $I32 x (bnot $I32 {LOWEST}))",
    "isolate the lowest set bit": f"(select $I32 x {LOWEST} {number(0)})",
    "clear the lowest run of ones":
        f"(select $I32 {compare('UnsignedLessThan', RUN_END, number(32))} "
        f"(ishl $I32 (ushr $I32 x {RUN_END}) {RUN_END}) {number(0)})",
    "absolute value": f"(select $I32 {NEGATIVE} (ineg $I32 x) x)",
    "sign": f"(select $I32 {NEGATIVE} {number(-1)} (select $I32 x {number(1)} {number(0)}))",
    "floor of the average": average(0),
    "ceiling of the average": average(1),
    "equally many leading zeros": compare("Equal", "(clz $I32 x)", "(clz $I32 y)"),
}


def synthesize(*words: object) -> dict[str, Any]:
    return json.loads(run(SKERRY, "synth", *words, "--json").stdout)


def superoptimize(library: Path, term: str, *words: object) -> dict[str, Any]:
    return json.loads(run(SKERRY, "superopt", library, "--term", term, *words, "--json").stdout)


def solve(puzzle: str) -> dict[str, Any]:
    return superoptimize(CLIF, PUZZLES[puzzle], "--width", 32, "--ops", BASIC, "--size", 4)


def parse(text: str) -> list[Any]:
    """S-expressions, as nested tuples of words."""
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text)):
        if token == "(":
            stack.append([])
        else:
            item = tuple(stack.pop()) if token == ")" else token
            stack[-1].append(item)
    return stack[0]


def lists_in(term: Any) -> Iterator[tuple[Any, ...]]:
    if isinstance(term, tuple):
        yield term
        for part in term:
            yield from lists_in(part)


def instructions(text: str) -> int:
    """The distinct RISC-V instructions that compute a value. The zero register is none."""
    return len({term for term in lists_in(parse(text)[0])
                if re.match(r"rv_(?!zero|trap)", str(term[0]))})


def written_lowerings(terms: list[str], folder: Path, has_extensions: bool) -> list[str]:
    """What the shipped rules of riscv64 give for each term, without its checks for traps."""
    for name in ("lower", "riscv64"):
        shutil.copytree(SOURCE / "isa" / name, folder / name, dirs_exist_ok=True)
    # Rules and patterns stand in for the host.
    for path in folder.rglob("*.rules"):
        text = path.read_text()
        text = text.replace("(extern constructor enabled enabled)",
                            f"(rule (enabled _) {str(has_extensions).lower()})")
        text = re.sub(r"\(extern constructor (has_one_use|is_load) \w+\)", r"(rule (\1 _) false)",
                      text)
        text = text.replace("(extern constructor can_extend_early can_extend_early)",
                            "(rule (can_extend_early _ _ _) false)")
        # No term here is the address of a slot, which only the host could tell.
        path.write_text(re.sub(r"\(rule iadd_slot .*?\n\n", "", text, flags=re.S))
    questions = folder / "questions.rules"
    questions.write_text('(import "riscv64/lower/lower.rules")\n'
                         + "".join(f"(test (lower {term}))\n" for term in terms))
    errors = run(SKERRY, "test", questions, status=1).stderr
    answers = re.findall(r"error: this test expects no result, but gives (.*)", errors)
    assert len(answers) == len(terms), errors
    return answers
