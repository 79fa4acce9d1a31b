"""The instruction sets of this skerry-cc, and the tools that link and run their code."""

import functools
import re

from harness import SKERRY_CC, run


@functools.cache
def built() -> list[str]:
    refusal = run(SKERRY_CC, "--target", "none", status=2).stderr
    return re.search(r"choose from: (.*)", refusal)[1].split(", ")


@functools.cache
def _tools(isa: str) -> dict[str, str]:
    text = run(SKERRY_CC, "--target", isa, "--print-tools").stdout
    return dict(line.split(": ", 1) for line in text.splitlines())


def gcc(isa: str) -> str:
    """The C compiler that links this instruction set's programs."""
    return _tools(isa)["linker"]


def emulator(isa: str) -> list[str]:
    """The words that go before one of its programs to run it here. There may be none."""
    return _tools(isa)["emulator"].split()
