"""How soon `skerry lsp` answers an edit, with the shipped rules loaded."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from editor import Editor
from figures import Section
from harness import SOURCE

EDITS = 9
# A file, a rule for it, and right sides that are right, wrong and ill typed. Each edit puts a
# number of its own for the @, so that no proof is in the cache.
FILES = {
    "mid-end": ("rules/opt/algebra.rules",
                "(simplify (iadd $I32 (bxor _ x (iconst _ @)) (band _ x (iconst _ @))))",
                "(bor $I32 x (iconst $I32 @))", "(band $I32 x (iconst $I32 @))",
                "(bor $I32 x (iconst $I16 @))"),
    "x86_64": ("isa/x86_64/lower/integer.rules", "99 (lower (iadd $I64 x (iconst _ @)))",
               "(sub_ri x -@)", "(add_ri x -@)", "(sub_rr x (clear))"),
}


def measure(name: str, cache: Path) -> dict[str, list[float]]:
    file, left, right, wrong, ill_typed = FILES[name]
    path = SOURCE / file
    editor = Editor(SOURCE, "--cache", cache)
    current = f"(rule edited {left} {right})".replace("@", "1000")
    editor.open(path, f"{path.read_text()}\n{current}\n")
    editor.verdict(path, "rule edited")
    times: dict[str, list[float]] = {}

    def edit(kind: str, side: str, wait: Callable[[], object]) -> None:
        nonlocal current
        rule = f"(rule edited {left} {side})".replace("@", str(number))
        editor.wait(lambda: not any(hint.endswith("...") for hint in editor.hints(path).values()))
        start = time.monotonic()
        editor.replace(path, current, rule)
        wait()
        times.setdefault(kind, []).append(1000 * (time.monotonic() - start))
        current = rule

    def is_proved() -> None:
        assert editor.verdict(path, "rule edited") == "proved" and not editor.diagnostics(path)

    for number in range(1001, 1001 + EDITS):
        edit("an unknown name", "(nope x)", lambda: editor.wait_for(path, "unknown term 'nope'"))
        edit("a wrong IR type", ill_typed, lambda: editor.wait_for(path, "needs $"))
        edit("a counterexample", wrong, lambda: editor.wait_for(path, "'edited' is refuted"))
        edit("a proof", right, is_proved)
    editor.close()
    return times


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="skerry-bench-") as cache:
        times = {name: measure(name, Path(cache)) for name in FILES}
    medians = {name: {kind: statistics.median(all_) for kind, all_ in kinds.items()}
               for name, kinds in times.items()}
    section = Section("editing")
    section.table(["from an edit to", *times, "target"],
                  [[kind, *(f"{medians[name][kind]:.0f} ms, at worst {max(times[name][kind]):.0f}"
                            for name in times), target]
                   for kind, target in zip(times["mid-end"], ("100 ms", "100 ms", "1 s", "1 s"))])
    section.plot("From an edit to its answer, in milliseconds", medians)
    kinds = list(zip(*(by_kind.values() for by_kind in medians.values())))
    section.publish(f"a type error in {max(kinds[0] + kinds[1]):.0f} ms, a proof in "
                    f"{max(kinds[3]) / 1000:.1f} s")


main()
