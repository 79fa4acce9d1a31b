"""Compiles the C that `skerry-rise` writes for a matrix product, and runs it by the plain one."""

import os
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, SOURCE, run

SKERRY_RISE = BUILD / "bin" / "skerry-rise"
MATMUL = SOURCE / "examples" / "rise" / "matmul.rise"
GOALS = ["baseline", "blocking", "vectorization", "loop-perm", "array-packing", "cache-blocks",
         "parallel"]
CC = os.environ.get("CC", "cc")


@dataclass
class Timing:
    wrong: int  # Elements that differ from the plain product's.
    cpu: float
    wall: float


def emit(goal: str, sizes: dict[str, int], file: Path = MATMUL) -> str:
    options = [f"--size={name}={value}" for name, value in sizes.items()]
    return run(SKERRY_RISE, "emit", file, "--goal", goal, *options).stdout


def compare(kernels: dict[str, str], sizes: dict[str, int], folder: Path, flags: list[str]
            ) -> dict[str, Timing]:
    """The timing of each kernel, and of the "plain" product."""
    symbols = {name: f"kernel{i}" for i, name in enumerate(kernels)}
    source = folder / "kernels.c"
    source.write_text("".join(f"#define kernel {symbols[name]}\n{code}#undef kernel\n"
                              for name, code in kernels.items()))
    run(CC, "-std=gnu11", "-fopenmp", "-Wall", "-Werror", *flags, source,
        SOURCE / "tests" / "rise" / "product.c", "-o", folder / "product",
        f"-DKERNELS={','.join(symbols.values())}",
        *(f"-D{name.upper()}={value}" for name, value in sizes.items()))
    rows = [line.split() for line in run(folder / "product").stdout.splitlines()]
    return {name: Timing(int(wrong), float(cpu), float(wall))
            for name, (wrong, cpu, wall) in zip(["plain", *kernels], rows, strict=True)}
