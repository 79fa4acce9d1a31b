"""What the script tests and the benchmarks share: where things are, and how to run them."""

import os
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SKERRY_BUILD", SOURCE / "build" / "release"))
SKERRY = BUILD / "bin" / "skerry"
SKERRY_CC = BUILD / "bin" / "skerry-cc"
CXX = os.environ.get("CXX", "c++")
SKIPPED = 77
HAS_ASAN = "ASAN_OPTIONS" in os.environ  # The preset that tests with it sets them.


def run(*command: object, status: int | None = 0, timeout: float = 1800, **options: object
        ) -> subprocess.CompletedProcess[str]:
    """Runs a command and captures its output. Fails unless it exits with `status`, if given."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=timeout,
                          check=False, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{' '.join(words)} exited with {done.returncode}, not {status}:\n"
                             f"{done.stdout[-4000:]}{done.stderr[-8000:]}")
    return done


def children_seconds() -> float:
    """The processor time of the commands that have been run so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def public_data(folder: str) -> Path:
    """A folder of the public test files. Without them, the whole script is skipped."""
    root = os.environ.get("SKERRY_TEST_DATA", "")
    if not root or not (Path(root) / folder).is_dir():
        print(f"skipped: set the CMake option SKERRY_TEST_DATA to a folder that holds {folder}")
        sys.exit(SKIPPED)
    return Path(root) / folder


class ScratchCase(unittest.TestCase):
    """A test with a folder of its own."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="skerry-test-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def write(self, name: str, contents: str | bytes) -> Path:
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path
