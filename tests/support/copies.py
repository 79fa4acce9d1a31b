"""Skerry outside its checkout: a copy of its sources, and an installation."""

import os
import shutil
from pathlib import Path

from harness import BUILD, SOURCE, run

PROOFS = Path(os.environ.get("SKERRY_CACHE") or BUILD / "skerry-cache")


def copy_sources(folder: Path) -> Path:
    """The sources as they are now, committed or not."""
    def is_left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if name in (".git", "build") or Path(parent, name) == BUILD]

    return shutil.copytree(SOURCE, folder, ignore=is_left_out)


def install(folder: Path, build: Path = BUILD) -> Path:
    """Installs `skerry`, moves the installation within `folder`, and returns where it now is."""
    run("cmake", "--install", build, "--component", "skerry", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "déplacé ici")
