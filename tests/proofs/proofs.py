"""How the tests of the verifier run it, and read what it says."""

import json
from pathlib import Path
from typing import Any

from harness import SKERRY, ScratchCase, run

Entry = dict[str, Any]


class Report:
    """What `skerry verify --json` printed."""

    def __init__(self, *arguments: object, **options: object) -> None:
        done = run(SKERRY, "verify", "--json", *arguments, status=None, **options)
        if done.returncode not in (0, 1):
            raise AssertionError(f"skerry verify exited with {done.returncode}:\n{done.stderr}")
        self.status = done.returncode
        self.stderr = done.stderr
        self.json = json.loads(done.stdout)
        self.rules: list[Entry] = self.json["rules"]
        self.entries: list[Entry] = self.rules + self.json["lemmas"] + self.json["commutative"]

    def __getitem__(self, name: str) -> Entry:
        [entry] = [entry for entry in self.entries if entry["name"] == name]
        return entry

    def states(self) -> dict[str, str]:
        return {entry["name"]: entry["state"] for entry in self.entries}

    def checked(self) -> set[str]:
        """The names of whatever did not come from the cache."""
        return {entry["name"] for entry in self.entries if not entry["cached"]}

    def messages(self, severity: str) -> list[str]:
        return [diagnostic["message"] for diagnostic in self.json["diagnostics"]
                if diagnostic["severity"] == severity]


class VerifierCase(ScratchCase):
    """A test with a proof cache of its own, so that every proof is this build's."""

    @property
    def cache(self) -> Path:
        return self.scratch / "cache"

    def verify(self, text: str, *options: object) -> Report:
        return Report(self.write("test.rules", text), "--cache", self.cache, *options)
