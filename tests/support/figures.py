"""A benchmark's results: printed, and under `./dev bench` also written into docs/figures.md.

That page has a pair of marks for each section, and only what lies between them is written. The
README's row that links to a section's heading gets its headline.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from harness import SOURCE

COLOURS = ("#2563a8", "#c9822b", "#7a8494")


def bar_chart(title: str, series: Mapping[str, Mapping[str, float]], mark: tuple[float, str] | None
              ) -> str:
    """One group of bars for each name, with a bar for each series, and perhaps a line to beat."""
    names = list(dict.fromkeys(name for values in series.values() for name in values))
    left, room, bar = 24 + 7 * max(map(len, names)), 420, 15
    top = 62 if len(series) > 1 else 44
    most = max([mark[0] if mark else 0,
                *(v for values in series.values() for v in values.values())])
    group = bar * len(series) + 8
    width, bottom = max(left + room + 70, 30 + 8 * len(title)), top + group * len(names)
    parts = ['<rect width="100%" height="100%" fill="#fff"/>',
             f'<text x="14" y="24" font-size="14" font-weight="bold">{escape(title)}</text>']
    if mark:
        x = f"{left + room * mark[0] / most:.1f}"
        parts += [f'<path d="M{x} {top - 6}V{bottom}" stroke="#b4232c" stroke-dasharray="4 3"/>',
                  f'<text x="{x}" y="{bottom + 14}" text-anchor="middle" fill="#b4232c">'
                  f'{escape(mark[1])}</text>']
    legend = left
    for index, ((label, values), colour) in enumerate(zip(series.items(), COLOURS)):
        if len(series) > 1:
            parts.append(f'<rect x="{legend}" y="36" width="10" height="10" fill="{colour}"/>'
                         f'<text x="{legend + 15}" y="45">{escape(label)}</text>')
            legend += 36 + 7 * len(label)
        for name, value in values.items():
            y, length = top + group * names.index(name) + bar * index, room * value / most
            shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
            parts.append(f'<rect x="{left}" y="{y}" width="{length:.1f}" height="{bar - 2}" '
                         f'fill="{colour}"/><text x="{left + length + 5:.1f}" y="{y + 11}" '
                         f'stroke="#fff" stroke-width="3" paint-order="stroke">{shown}</text>')
    parts += [f'<text x="{left - 8}" y="{top + group * row + group // 2 - 1}" text-anchor="end">'
              f'{escape(name)}</text>' for row, name in enumerate(names)]
    return (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 24}" '
            f'font-family="sans-serif" font-size="12" fill="#1c2330">\n' + "\n".join(parts)
            + "\n</svg>\n")


def machine() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else 'an unknown processor'}, {len(os.sched_getaffinity(0))} cores"


class Section:
    def __init__(self, name: str, root: Path | None = None) -> None:
        self.name = name
        self.root = root or (SOURCE if os.environ.get("SKERRY_WRITES_FIGURES") else None)
        self.parts: list[str] = []
        self.pictures: dict[str, bytes] = {}

    def say(self, text: str) -> None:
        print(text + "\n", flush=True)
        self.parts.append(text)

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        head, *body = ("| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |"
                       for row in (columns, *rows))
        self.say("\n".join([head, "|---" * len(columns) + "|", *body]))

    def picture(self, title: str, suffix: str, data: bytes) -> None:
        self.pictures[f"{self.name}.{suffix}"] = data
        self.parts.append(f"![{title}](figures/{self.name}.{suffix})")

    def plot(self, title: str, series: Mapping[str, Mapping[str, float]],
             mark: tuple[float, str] | None = None) -> None:
        self.picture(title, "svg", bar_chart(title, series, mark).encode())

    def publish(self, headline: str | None = None) -> None:
        if self.root is None:
            return
        page, readme = self.root / "docs" / "figures.md", self.root / "README.md"
        start = f"<!-- figures: {self.name} -->\n"
        before, found, rest = page.read_text().partition(start)
        assert found, f"{page} has no place for {self.name}"
        for name, data in self.pictures.items():
            (page.parent / "figures").mkdir(exist_ok=True)
            (page.parent / "figures" / name).write_bytes(data)
        body = "\n\n".join([*self.parts, f"*Measured on {machine()}.*"])
        page.write_text(f"{before}{start}{body}\n{rest[rest.index('<!-- end -->'):]}")
        if headline is not None:
            heading = re.findall(r"(?m)^#+ (.*)", before)[-1]
            anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            text, count = re.subn(rf"(?m)^(\|.*\(docs/figures\.md#{anchor}\)[^|]*\|).*",
                                  lambda row: f"{row[1]} {headline} |", readme.read_text())
            assert count == 1, f"the README has {count} rows that link to #{anchor}"
            readme.write_text(text)


def span(values: Iterable[float], form: str) -> str:
    """The least and the greatest, such as "0.6 to 0.9"."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, form) for value in (ordered[0], ordered[-1])))
