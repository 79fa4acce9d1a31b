"""Follows one page of the manual as its reader would, in a scratch copy of the sources.

A page's blocks are taken in order:

  after `<!-- file: NAME -->`     saved under that name
  after `<!-- excerpt: PATH -->`  must be whole lines of that file
  `lisp`, with an `(import`       must pass `skerry verify` and `skerry test`
  `console`, `sh`                 each command is run, and `cd` and `export` last for the page

A command must print the lines shown under it, one after another. `...` stands for any lines, or for
any text within one. It must succeed, unless those lines report a failure or `echo $?` follows. See
stand_in.py for the commands that are only checked. Every link must lead somewhere, and whatever is
left unchecked is named.
"""

import functools
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections import Counter
from pathlib import Path

import pages
import stand_in
from copies import PROOFS, copy_sources, install
from harness import BUILD, SKERRY, SKERRY_CC, SKIPPED, SOURCE, run

# These show a format or some output, and there is nothing in them to run.
ILLUSTRATIONS = ("", "text", "json", "mermaid")
FAILURE = re.compile(r"\berror\b|\b(refuted|unknown|vacuous)\b|\b[1-9]\d* failed|^skerry(-cc)?: ")


def shows(output: str, shown: list[str]) -> bool:
    lines = [line.rstrip() for line in output.splitlines()]
    runs: list[list[str]] = [[]]
    for line in "\n".join(shown).rstrip().splitlines():
        if line.strip() == "...":
            runs.append([])
        else:
            runs[-1].append(".*".join(map(re.escape, line.split("..."))))
    start = 0
    for patterns in runs:
        for first in range(start, len(lines) - len(patterns) + 1):
            if all(map(re.fullmatch, patterns, lines[first:])):
                start = first + len(patterns)
                break
        else:
            return False
    return True


def is_excerpt(text: str, path: Path) -> bool:
    lines = path.read_text().splitlines(keepends=True) if path.is_file() else []
    count = text.count("\n")
    return any(textwrap.dedent("".join(lines[i:i + count])) == text for i in range(len(lines)))


class Shell:
    """Runs commands one at a time, each where the last left off."""

    def __init__(self, scratch: Path, needs_installation: bool) -> None:
        self.folder = copy_sources(scratch / "skerry")
        (self.folder / "build").mkdir()
        (self.folder / "build" / "release").symlink_to(BUILD)
        self.state = scratch / "state"
        self.state.touch()
        self.log = scratch / "stood in"
        self.status = 0
        programs = scratch / "bin"
        programs.mkdir()
        for path in [self.folder / "dev", *(programs / name for name in stand_in.PROGRAMS)]:
            command = shlex.join([sys.executable, stand_in.__file__, path.name])
            path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            path.chmod(0o755)
        self.environment = {
            **os.environ, "HOME": str(scratch), "TMPDIR": str(scratch), "SKERRY_BUILD": str(BUILD),
            "SKERRY_CACHE": str(PROOFS), "PYTHONPATH": str(SOURCE / "tests" / "support"),
            "PATH": f"{programs}:{SKERRY.parent}:{os.environ['PATH']}",
            "STAND_IN_PATH": os.environ["PATH"], "STAND_IN_LOG": str(self.log)}
        self.environment["STAND_IN_VARIABLES"] = " ".join(self.environment)
        if needs_installation:
            self.environment["CMAKE_PREFIX_PATH"] = str(install(scratch))

    def run(self, command: str) -> str:
        self.log.unlink(missing_ok=True)
        state = shlex.quote(str(self.state))
        script = (f"exec 2>&1; . {state}; (exit {self.status})\n{command}\n"
                  f"status=$?; {{ export -p; printf 'cd %q' \"$PWD\"; }} >{state}; exit $status")
        done = run("bash", "-c", script, status=None, cwd=self.folder, env=self.environment,
                   stdin=subprocess.DEVNULL)
        self.status = done.returncode
        return done.stdout


class Reader:
    def __init__(self, path: Path, scratch: Path) -> None:
        self.path = path
        self.counts: Counter[str] = Counter()
        self.faults: list[str] = []
        self.notes: list[str] = []
        page = path.read_text()
        code = pages.code(page)
        self.scratch = scratch
        self.needs_installation = "cmake -S" in code and "cmake --install" not in code
        for block in pages.blocks(page):
            self.follow(block)
        for line, target in pages.links(page):
            self.check_link(line, target)
        self.expect("```" not in pages.prose(page), 1, "a block is not closed")

    @functools.cached_property
    def shell(self) -> Shell:
        return Shell(self.scratch, self.needs_installation)

    def expect(self, condition: object, line: int, message: str) -> None:
        if not condition:
            self.faults.append(f"{self.path}:{line}: error: {message}")

    def note(self, line: int, kind: str, what: str) -> None:
        self.counts[kind] += 1
        self.notes.append(f"{self.path}:{line}: {kind}: {what}")

    def follow(self, block: pages.Block) -> None:
        if block.mark == "file":
            path = self.shell.folder / block.path
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text)
        elif block.mark == "excerpt":
            self.counts["excerpts"] += 1
            self.expect(is_excerpt(block.text, SOURCE / block.path), block.line,
                        f"these are not lines of {block.path}")
        elif block.language == "lisp" and "(import" in block.text:
            self.check_rules(block)
        elif block.language in ("console", "sh"):
            commands = block.commands()
            self.expect(commands, block.line, "this block has no command")
            for command, following in zip(commands, [*commands[1:], None]):
                self.check_command(command, following is not None and "$?" in following.text)
        elif block.language not in ILLUSTRATIONS:
            self.note(block.line, "unchecked", f"a block of {block.language}")

    def check_rules(self, block: pages.Block) -> None:
        self.counts["rule files"] += 1
        path = self.shell.folder / f"{self.path.stem}.rules"
        path.write_text("\n" * block.line + block.text)  # So that messages give the page's lines.
        for command in ("verify", "test"):
            output = self.shell.run(shlex.join(["skerry", command, str(path)]))
            self.expect(self.shell.status == 0, block.line, f"skerry {command} fails:\n{output}")

    def check_command(self, command: pages.Command, shows_status: bool) -> None:
        if "$SKERRY_TEST_DATA" in command.text and not os.environ.get("SKERRY_TEST_DATA"):
            self.note(command.line, "unchecked", "it needs SKERRY_TEST_DATA")
            return
        output = self.shell.run(command.text)
        report = f"$ {command.text}\n{output[-6000:]}"
        may_fail = shows_status or any(map(FAILURE.search, command.shown))
        self.expect(self.shell.status == 0 or (may_fail and 0 < self.shell.status < 126),
                    command.line, f"this exits with {self.shell.status}:\n{report}")
        if self.shell.log.exists():
            self.note(command.line, "checked but not run", command.text)
        else:
            self.counts["commands"] += 1
            self.expect(shows(output, command.shown), command.line,
                        f"this does not print the lines shown:\n{report}")

    def check_link(self, line: int, target: str) -> None:
        self.counts["links"] += 1
        name, _, anchor = target.partition("#")
        path = self.path.parent / name if name else self.path
        self.expect(path.exists(), line, f"there is no {name}")
        if anchor and path.is_file() and path.suffix == ".md":
            self.expect(anchor in pages.anchors(path.read_text()), line, f"there is no {target}")


def main(path: Path) -> int:
    if re.search("skerry-cc|clang-19", pages.code(path.read_text())) and not SKERRY_CC.exists():
        print("skipped: this page needs SKERRY_BACKEND")
        return SKIPPED
    with tempfile.TemporaryDirectory(prefix="skerry-test-") as scratch:
        reader = Reader(path, Path(scratch))
    counts = ", ".join(f"{count} {kind}" for kind, count in sorted(reader.counts.items()))
    print(*reader.notes, *reader.faults, f"{len(reader.faults)} faults in {counts}", sep="\n")
    return 1 if reader.faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
