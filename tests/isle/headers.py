"""Compiles generated headers against their skeletons."""

import re
import shutil

import harness

COMPILERS = [harness.CXX, *filter(None, [shutil.which("clang++-19") or shutil.which("clang++")])]
FLAGS = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def instantiate(files, folder, name):
    """Writes a header and its skeleton. Returns C++ that instantiates each term, and a count."""
    header = folder / f"{name}.hpp"
    generate = [harness.SKERRY, "gen", *files, "--namespace", name]
    harness.run(*generate, "--no-verify", "-o", header)
    harness.run(*generate, "--skeleton", "--include", header.name,
                "-o", folder / f"{name}_host.hpp")
    declaration = re.compile(r"^template <Context C.*\n.*? (\w+)\(\[\[", re.M)
    terms = sorted(set(declaration.findall(header.read_text())))
    return f'#include "{name}_host.hpp"\n' + "".join(
        f"auto* {name}_{i} = &{name}::{term}<{name}::Host>;\n" for i, term in enumerate(terms)
    ), len(terms)


def compile_cleanly(source, folder):
    (folder / "all.cpp").write_text(source)
    for compiler in COMPILERS:
        harness.run(compiler, *FLAGS, "-fsyntax-only", folder / "all.cpp", timeout=1800)
