"""The mid-end's time and memory against LLVM's passes on the corpus, and how its time grows."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from corpus import CLANG, WORKLOADS
from figures import Section
from harness import BUILD, SKIPPED, run

BENCH = BUILD / "tests" / "midend_bench"
MOST_TIME = 0.1
MOST_GROWTH = 12

PRELUDE = """struct S { unsigned a, b, n, *p; unsigned char *in; float f; };
unsigned table[256]; void note(unsigned);
unsigned f(struct S *s, unsigned x, unsigned y) { unsigned local[8] = {0};
"""
ROUND = ("x = (x << 5 | x >> 27) + (y ^ s->p[@ % 64]) + @; y += x / 3; s->b += x; "
         "local[@ % 8] ^= y;")
CHOICE = ("if (s->a + @ > x) { s->b = y; x ^= table[y & 255]; } else if (x == y) note(s->n); "
          "y += s->b;")
LOOP = ("for (unsigned i = 0; i < s->n; i++) { s->p[i] += s->in[i] * (x + @); s->f += y; } "
        "x += s->a;")
# What goes before, the part that is repeated with @ as its number, and what goes after.
SHAPES = {
    "one block": ("", ROUND, ""),
    "branches": ("", CHOICE, ""),
    "loops": ("", LOOP, ""),
    "all, in a loop": ("while (s->a--) {", ROUND + CHOICE + LOOP, "}"),
}


def bitcode(source: Path, folder: Path) -> Path:
    """As skerry-cc asks clang for it."""
    output = folder / f"{source.stem}.bc"
    run(CLANG, "--target=x86_64-unknown-linux-gnu", "-w", "-O1", "-Xclang", "-disable-llvm-passes",
        "-fPIC", "-emit-llvm", "-c", source, "-o", output)
    return output


def compare(folder: Path) -> bool:
    files = [bitcode(workload, folder) for workload in WORKLOADS]
    rows = [line.split() for line in run(BENCH, "compare", *files).stdout.splitlines()]
    table = {name: [float(word) for word in words] for name, *words in rows}
    columns = list(zip(*table.values()))
    table["all"] = [*map(sum, columns[:4]), *map(max, columns[4:])]
    section = Section("midend")
    section.table(["workload", "LLVM's instructions", "left out", "ours", "LLVM", "ratio",
                   "our heap, KiB", "LLVM's heap, KiB"],
                  [[name, f"{size:,.0f}", f"{left_out:,.0f}", f"{ours:.1f} ms", f"{theirs:.1f} ms",
                    f"{ours / theirs:.3f}",
                    *(f"{heap[i]:,.0f} + {heap[i + 1]:,.0f}" for i in (0, 2))]
                   for name, (size, left_out, ours, theirs, *heap) in table.items()])
    section.plot("The mid-end's time, over that of LLVM's passes",
                 {"": {name: row[2] / row[3] for name, row in table.items()}},
                 (MOST_TIME, "target"))
    _, _, ours, theirs, *heap = table["all"]
    section.publish(f"{ours / theirs:.2f} of their time, against a target of {MOST_TIME}")
    return ours <= MOST_TIME * theirs and sum(heap[:2]) < sum(heap[2:])


def scale(folder: Path) -> bool:
    rows, worst = [], 0.0
    for shape, (before, part, after) in SHAPES.items():
        files = []
        for copies in (64, 640):
            source = folder / f"copies{copies}.c"
            body = "\n".join(part.replace("@", str(i + 1)) for i in range(copies))
            source.write_text(f"{PRELUDE}{before}{body}{after} return x + y + local[y & 7]; }}\n")
            files.append(bitcode(source, folder))
        few, many, small, large = map(float, run(BENCH, "scale", *files).stdout.split())
        rows.append([shape, f"{few:,.0f}", f"{small:.2f} ms", f"{many:,.0f}", f"{large:.1f} ms",
                     f"{large / small:.1f}"])
        worst = max(worst, large / small)
    section = Section("midend-growth")
    section.table(["shape", "instructions", "time", "instructions", "time", "ratio"], rows)
    section.publish()
    return worst <= MOST_GROWTH


def main() -> int:
    parts = {"compare": compare, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    only = parser.parse_args().only
    if not shutil.which(CLANG):
        print(f"skipped: there is no {CLANG}; set SKERRY_CLANG")
        return SKIPPED
    with tempfile.TemporaryDirectory(prefix="skerry-bench-") as folder:
        missed = [name for name in ([only] if only else parts) if not parts[name](Path(folder))]
    print(f"missed: {', '.join(missed)}" if missed else "every target is met")
    return 0


sys.exit(main())
