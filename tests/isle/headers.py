"""Compiles generated headers against their skeletons."""

import re
import shutil

import harness

COMPILERS = [harness.CXX, *filter(None, [shutil.which("clang++-19") or shutil.which("clang++")])]
FLAGS = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def instantiate(files, folder, name):
    """Writes a header and its skeleton. Returns C++ that instantiates every term, and their count."""
    header = folder / f"{name}.hpp"
    generate = [harness.SKERRY, "gen", *files, "--namespace", name]
    harness.run(*generate, "--no-verify", "-o", header)
    harness.run(*generate, "--skeleton", "--include", header.name, "-o", folder / f"{name}_host.hpp")
    terms = sorted(set(re.findall(r"^template <Context C>\n.*? (\w+)\(\[\[", header.read_text(), re.M)))
    return f'#include "{name}_host.hpp"\n' + "".join(
        f"auto* {name}_{i} = &{name}::{term}<{name}::Host>;\n" for i, term in enumerate(terms)
    ), len(terms)


def compile_cleanly(source, folder):
    (folder / "all.cpp").write_text(source)
    for compiler in COMPILERS:
        harness.run(compiler, *FLAGS, "-fsyntax-only", folder / "all.cpp", timeout=1800)
