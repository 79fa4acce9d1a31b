"""The manual's pages, read as blocks, commands and links."""

import re
import textwrap
from dataclasses import dataclass, field

FENCED = re.compile(r"^(?: *<!-- (\w+): ([^\n]+) -->\n+)?( *)(```+)(\w*)[^\n]*\n(.*?)^\3\4 *$",
                    re.M | re.S)


@dataclass
class Command:
    line: int
    text: str
    shown: list[str] = field(default_factory=list)


@dataclass
class Block:
    line: int
    mark: str | None  # The comment before it is `<!-- MARK: PATH -->`.
    path: str | None
    language: str
    text: str

    def commands(self) -> list[Command]:
        """In a `console` block a command follows `$ `. An `sh` block has nothing else."""
        prompt = "$ " if self.language == "console" else ""
        found: list[Command] = []
        for line, text in enumerate(self.text.splitlines(), self.line + 1):
            if found and not found[-1].shown and is_unfinished(found[-1].text):
                found[-1].text += "\n" + text.removeprefix("> ")
            elif text.startswith(prompt) and text.strip():
                found.append(Command(line, text.removeprefix(prompt)))
            elif found:
                found[-1].shown.append(text.rstrip())
        return found


def is_unfinished(command: str) -> bool:
    if document := re.search(r"(?<!<)<< *['\"]?([A-Za-z]\w*)['\"]?( .*)?$", command.split("\n")[0]):
        return not command.endswith("\n" + document[1])
    return command.endswith(("\\", "|", "&&"))


def blocks(page: str) -> list[Block]:
    return [Block(page.count("\n", 0, found.start(4)) + 1, found[1], found[2], found[5],
                  textwrap.dedent(found[6]))
            for found in FENCED.finditer(page)]


def code(page: str) -> str:
    return "".join(block.text for block in blocks(page))


def prose(page: str) -> str:
    """The page with its blocks left blank."""
    return FENCED.sub(lambda found: "\n" * found[0].count("\n"), page)


def links(page: str) -> list[tuple[int, str]]:
    """The line and the target of each link that stays in the project."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    return [(text.count("\n", 0, found.start()) + 1, found[1])
            for found in re.finditer(r"\]\((?!\w+:)([^)\s]+)\)", text)]


def anchors(page: str) -> set[str]:
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", prose(page), re.M)}
