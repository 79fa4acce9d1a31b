"""Runs libFuzzer on each of our parsers, under ASan and UBSan.

What it learns is kept in the build folder, so a later run goes on from there. An input that fails
is kept there too. Once it is mended, it belongs in parsers/cases/NAME, which the tests replay.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, SOURCE, run

CASES = Path(__file__).with_name("parsers") / "cases"
HAS_BACKEND = (BUILD / "isa").is_dir()
MAX_LENGTH = 4096
# A library as large as clif would take most of the time, so its rules are given a small one.
SMALL_CLIF = """(import core)(class Word $I8 $I16)
(op iconst ((ty Word) (k (imm ty))) ty (means k))
(op iadd ((ty Word) (x ty) (y ty)) ty (commutative x y) (means (bvadd x y)))
"""
TERMS = "\0(iadd $I8 x (iconst $I8 -1))\n(iadd _ (typed $I16 y) y)"


def pieces(text: str, separator: str, size: int) -> Iterator[str]:
    piece = ""
    for part in re.split(separator, text, flags=re.M):
        if piece and len(piece) + len(part) > size:
            yield piece
            piece = ""
        piece += part
    yield piece


def rule_seeds() -> Iterator[str]:
    yield SMALL_CLIF + TERMS
    texts = [path.read_text() for pattern in ("tests/proofs/cases/*", "rules/[!o]*/*.rules",
                                              "examples/*/*.rules", "tests/saturate/*.rules")
             for path in sorted(SOURCE.glob(pattern))]
    for path in sorted(SOURCE.glob("tests/files/*.test")):
        texts += re.findall(r"^--- .*\.(?:rules|isle)\n(.*?)(?=^--- )", path.read_text(),
                            re.M | re.S)
    for text in texts:
        for piece in pieces(re.sub(r"(?m)^ *;.*\n", "", text), r"^(?=\()", 1200):
            yield re.sub(r'\(import (?!core)[^)]*\)', SMALL_CLIF, piece, count=1)
    starter = SOURCE / "examples" / "starter"
    rules = (starter / "simplify.rules").read_text()
    yield rules.replace('(import "ir.rules")', (starter / "ir.rules").read_text())


def editor_seeds() -> Iterator[str]:
    yield from (seed for seed in rule_seeds() if "\0" not in seed)
    point = {"line": 1, "character": 6}
    document = {"uri": "untitled:a", "version": 1, "text": SMALL_CLIF}
    parameters = {"textDocument": document, "position": point, "newName": "b",
                  "range": {"start": point, "end": point},
                  "contentChanges": [{"text": "é", "range": {"start": point, "end": point}}]}
    for method in ("didChange", "didClose", "hover", "rename", "inlayHint", "completion"):
        bodies = [json.dumps({"id": 1, "method": name, "params": parameters}, ensure_ascii=False)
                  for name in ("initialize", "textDocument/didOpen", f"textDocument/{method}")]
        yield "".join(f"Content-Length: {len(body.encode())}\r\n\r\n{body}" for body in bodies)


def egraph_seeds() -> Iterator[str]:
    nodes = {"a": {"op": "x", "eclass": "0", "cost": 1.5, "children": []},
             "b": {"op": "f\"é", "eclass": "1", "children": ["a", "a"]},
             "c": {"op": "g", "eclass": "1", "cost": -2, "children": ["b"], "subsumed": False}}
    for indent in (None, 1):
        yield json.dumps({"nodes": nodes, "root_eclasses": ["1"], "class_data": {}}, indent=indent)


def clif_seeds() -> Iterator[str]:
    data = os.environ.get("SKERRY_TEST_DATA")
    texts = [path.read_text() for path in sorted(Path(data).glob("clif/*/*.clif"))] if data else []
    for path in sorted(SOURCE.glob("tests/*/*.py")):
        texts += re.findall(r"^function .*?^}\n(?:; run[^\n]*\n)*", path.read_text(), re.M | re.S)
    for text in texts:
        yield next(pieces(text[text.find("function"):], r"^(?=function)", 1000))


def rise_seeds() -> Iterator[str]:
    for path in sorted(SOURCE.glob("*/rise/*.rise")):
        text = re.sub(r"\(rules [^)]*\)", "(rules beta split)",
                      re.sub(r" *;.*", "", path.read_text()))
        macros, *goals = re.split(r"(?m)^(?=\(goal)", text)
        yield from (macros + goal for goal in goals)


SEEDS = {"rules": rule_seeds, "lsp": editor_seeds, "egraph": egraph_seeds,
         **({"clif": clif_seeds, "rise": rise_seeds} if HAS_BACKEND else {})}


def write_seeds(name: str, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    seeds = [seed.encode()[:MAX_LENGTH] for seed in SEEDS[name]()]
    seeds += [path.read_bytes() for path in sorted(CASES.glob(f"{name}/*"))]
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed)
    return [folder / f"seed{number}" for number in range(len(seeds))]


def write_words(seeds: list[Path], path: Path) -> None:
    words = {word for seed in seeds
             for word in re.findall(rb"[a-zA-Z_$][\w.$-]{1,20}", seed.read_bytes())}
    path.write_bytes(b"".join(b'"%s"\n' % word for word in sorted(words)))


def deep_stack() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 20, most))


def replay() -> None:
    with tempfile.TemporaryDirectory(prefix="skerry-test-") as scratch:
        def try_files(name: str, files: list[Path], status: int | None) -> str:
            return run(BUILD / "tests" / "parsers", *files, status=status, cwd=scratch,
                       env={**os.environ, "SKERRY_FUZZ_PARSER": name}, preexec_fn=deep_stack).stderr

        for name in SEEDS:
            seeds = write_seeds(name, Path(scratch, name))
            try_files(name, seeds, 0)
            print(f"{name}: {len(seeds)} inputs")
        Path(scratch, "planted").write_text("(a)")
        assert "it is not so that" in try_files("planted", [Path(scratch, "planted")], None)


def fuzz(name: str, minutes: float) -> bool:
    folder = BUILD / "fuzzing" / name
    write_words(write_seeds(name, folder / "corpus"), folder / "words")
    with open(folder / "log", "w") as log, tempfile.TemporaryDirectory() as empty:
        status = subprocess.run(
            [BUILD / "tests" / "parsers", folder / "corpus", f"-max_total_time={minutes * 60:.0f}",
             f"-max_len={MAX_LENGTH}", f"-dict={folder / 'words'}", f"-artifact_prefix={folder}/",
             "-timeout=120", "-rss_limit_mb=4096", "-print_final_stats=1"], cwd=empty, stderr=log,
            env={**os.environ, "SKERRY_FUZZ_PARSER": name}, preexec_fn=deep_stack,
            check=False).returncode
    text = (folder / "log").read_text(errors="replace")
    inputs = re.findall(r"number_of_executed_units: (\d+)", text) or ["no"]
    edges = re.findall(r"cov: (\d+)", text) or ["no"]
    print(f"{name}: {inputs[-1]} inputs, {edges[-1]} edges, "
          + (f"FAILED; see {folder / 'log'}" if status else "no failure"), flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(SEEDS)}")
    parser.add_argument("--minutes", type=float, default=20, help="for each parser")
    parser.add_argument("--replay", action="store_true", help="only run the seeds and the cases")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SEEDS):
        parser.error(f"there is no parser {unknown.pop()}")
    if options.replay:
        replay()
        return 0
    return 0 if all([fuzz(name, options.minutes) for name in options.names or SEEDS]) else 1


sys.exit(main())
