"""Checks the verdicts that the files in cases/ expect: `verdicts.py [FILE...]`.

A line `;;;; TITLE` starts a case, which is verified alone with the text before the first case.
Every rule, lemma and `commutative` clause of a case must be proved, but as its comments say:

  ;=> STATE | TEXT | ...   the one above ends in that state, and its report holds each text
  ;=> error | TEXT | ...   the case is rejected before any proof, by a message that holds each text
  ;=> options OPTION...    the case is verified with these
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from proofs import Entry, Report


@dataclass
class Case:
    path: Path
    title: str
    first_line: int
    text: str  # Other cases are blank, so that lines keep their numbers.


def read_cases(path: Path, text: str) -> Iterator[Case]:
    lines = text.replace('(import "', f'(import "{path.parent}/').splitlines()
    starts = [i for i, line in enumerate(lines) if line.startswith(";;;; ")]
    for start, end in zip(starts, starts[1:] + [len(lines)]):
        kept = lines[:starts[0]] + [""] * (start - starts[0]) + lines[start:end]
        yield Case(path, lines[start][5:], start + 1, "\n".join(kept))


def describe(entry: Entry) -> str:
    """All that the report says of one rule, a fact to a line."""
    facts = [entry.get("relation", ""), entry.get("reason", ""),
             f"proved at {'; '.join(entry['types'])}."]
    if found := entry.get("counterexample"):
        facts += [f"{name} = {value}" for name, value in found["inputs"].items()]
        facts += [f"{part['term']} = {part['value']}" for part in found["subterms"]]
        facts += [f"left = {found['left']}", f"right = {found['right']}",
                  f"holds at {'; '.join(found['holds_at']) or 'no type'}."]
    return "\n".join(fact for fact in facts if fact)


def check_errors(wanted: list[list[str]], report: Report) -> Iterator[str]:
    if report.status != 1 or report.rules:
        yield f"it is not rejected: {report.states()}"
        return
    for texts in wanted:
        if not any(all(text in error for text in texts) for error in report.messages("error")):
            yield f"no error holds {texts}:\n{report.stderr}"


def check_states(wanted: dict[int, list[str]], entries: list[Entry], report: Report
                 ) -> Iterator[str]:
    if not entries:
        yield f"there is no verdict:\n{report.stderr}"
        return
    lines = {entry["line"] for entry in entries}
    by_line = {max(line for line in lines if line <= at): words for at, words in wanted.items()}
    for entry in entries:
        state, *texts = by_line.get(entry["line"], ["proved"])
        said = describe(entry)
        if entry["state"] != state or not all(text in said for text in texts):
            yield f"'{entry['name']}' should be {state} {texts}, and is {entry['state']}:\n{said}"
    passes = all(words[0] in ("proved", "assumed") for words in wanted.values())
    if report.status != (0 if passes else 1):
        yield f"the exit status is {report.status}"


def check(case: Case, folder: Path) -> list[str]:
    """What is wrong with the verdicts on one case."""
    states, errors, options = {}, [], []
    for number, line in enumerate(case.text.splitlines(), 1):
        if found := re.search(r";=> (.*)", line):
            words = found[1].split(" | ")
            if words[0].startswith("options "):
                options += words[0].split()[1:]
            elif words[0] == "error":
                errors.append(words[1:])
            else:
                states[number] = words
    source = folder / case.path.name
    source.write_text(case.text)
    try:
        report = Report(source, "--cache", folder / "cache", "-j", 1, *options, timeout=120)
    except (AssertionError, subprocess.TimeoutExpired) as crash:
        return [str(crash)]
    if errors:
        return list(check_errors(errors, report))
    own = [entry for entry in report.entries
           if entry["file"] == str(source) and entry["line"] >= case.first_line]
    return list(check_states(states, own, report))


def check_the_checker(folder: Path) -> None:
    """Each of these cases expects what is not so."""
    right = "(rule (simplify (iadd ty x (iconst ty 0))) x)"
    wrong = "(rule (simplify (iadd ty x (iconst ty 1))) x)"
    planted = [wrong, f"{right} ;=> refuted", f"{wrong} ;=> refuted | traps",
               f"{wrong} ;=> error", "(rule (simplify x) y) ;=> error | fit", "(rule"]
    text = "(import clif)\n" + "".join(f";;;; {i}\n{case}\n" for i, case in enumerate(planted))
    for case in read_cases(Path("planted.rules"), text):
        assert check(case, folder), f"a false expectation passed:\n{case.text}"


def main() -> int:
    paths = [Path(name).resolve() for name in sys.argv[1:]]
    passed = failed = 0
    with tempfile.TemporaryDirectory(prefix="skerry-verdicts-") as folder:
        check_the_checker(Path(folder))
        for path in paths or sorted(Path(__file__).with_name("cases").glob("*.rules")):
            for case in read_cases(path, path.read_text()):
                faults = check(case, Path(folder))
                for fault in faults:
                    print(f"{path}:{case.first_line}: {case.title}: {fault}\n", flush=True)
                passed, failed = passed + (not faults), failed + bool(faults)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


sys.exit(main())
