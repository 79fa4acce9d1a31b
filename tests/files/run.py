"""Runs the .test files of this folder: run.py [--update] [NAME...].

A test is a comment, then files, each after a line `--- NAME`, then a transcript after `--- run`.
In it, each `$ command` is run by the shell in a folder that holds the files, and all that it prints
must equal the lines under it, ending in `[exit N]` if it fails. `--update` writes those lines. A
test's name starts with `fail_` exactly if one of its commands fails.

Commands can use `skerry`, and `cxx ARGUMENT...`: the C++ compiler with warnings as errors, after a
check by Clang if that is installed.
"""

import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
CLANG = shutil.which("clang++-19") or shutil.which("clang++")
FLAGS = "-std=c++20 -Wall -Wextra -Wpedantic -Werror"
CXX = (f'cxx() {{ {CLANG or ":"} {FLAGS} -fsyntax-only -Qunused-arguments "$@" && '
       f'"$CXX" {FLAGS} "$@"; }}')


def transcript(commands, folder):
    environment = dict(os.environ, CXX=harness.CXX, LC_ALL="C", SKERRY_CACHE=str(folder / "proofs"),
                       PATH=f"{harness.SKERRY.parent}:{os.environ['PATH']}")
    libraries = str(harness.SOURCE / "rules")
    out = ""
    for command in commands:
        done = subprocess.run(["sh", "-c", f"{CXX}\n{command}"], cwd=folder, env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              errors="replace", timeout=600, check=False)
        printed = done.stdout.replace(str(folder), "<here>").replace(libraries, "<rules>")
        out += f"$ {command}\n{printed}" + f"[exit {done.returncode}]\n" * (done.returncode != 0)
    return out


def check(path, update):
    """Returns what is wrong with the test, if anything."""
    inputs, expected = path.read_text().split("--- run\n")
    with tempfile.TemporaryDirectory(prefix="skerry-test-") as name:
        folder = Path(name).resolve()
        parts = re.split(r"^--- (.+)\n", inputs, flags=re.M)
        for file, contents in zip(parts[1::2], parts[2::2]):
            (folder / file).parent.mkdir(exist_ok=True)
            (folder / file).write_text(contents)
        actual = transcript(re.findall(r"^\$ (.*)", expected, flags=re.M), folder)
    if update:
        path.write_text(f"{inputs}--- run\n{actual}")
    elif actual != expected:
        return "".join(difflib.unified_diff(expected.splitlines(True), actual.splitlines(True),
                                            "expected", "actual"))
    if path.name.startswith("fail_") != bool(re.search(r"^\[exit \d+\]$", actual, flags=re.M)):
        return "its name must start with fail_ exactly if a command fails"
    return None


def main(arguments):
    names = [name for name in arguments if name != "--update"]
    paths = [HERE / f"{name}.test" for name in names] or sorted(HERE.glob("*.test"))
    faults = [f"{path.name}: {fault}" for path in paths
              if (fault := check(path, "--update" in arguments))]
    with tempfile.TemporaryDirectory(prefix="skerry-test-") as name:
        planted = Path(name) / "planted.test"
        planted.write_text("--- run\n$ echo one\ntwo\n")
        assert check(planted, update=False), "a wrong transcript passed"
    print(*faults, f"{len(paths) - len(faults)} passed, {len(faults)} failed"
          + ("" if CLANG else "; skipped: the checks by Clang, which is not installed"), sep="\n")
    return 1 if faults or not paths else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
