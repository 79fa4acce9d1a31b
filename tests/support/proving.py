"""One timed run of `skerry verify`, for the benchmarks."""

import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import harness


@dataclass
class Run:
    report: dict[str, Any]
    seconds: float
    cpu_seconds: float

    @property
    def states(self) -> Counter[str]:
        return Counter(rule["state"] for rule in self.report["rules"])

    @property
    def obligations(self) -> int:
        return sum(rule["obligations"] for rule in self.report["rules"])


def prove(files: Sequence[Path], *options: object) -> Run:
    start, used = time.monotonic(), harness.children_seconds()
    done = harness.run(harness.SKERRY, "verify", *files, "--json", *options, status=None,
                       timeout=3600)
    return Run(json.loads(done.stdout), time.monotonic() - start, harness.children_seconds() - used)
