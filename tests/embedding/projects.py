"""Users' CMake projects, built in folders whose names have spaces and accents."""

import os
import re
import shutil
import time
from pathlib import Path

from harness import BUILD, SOURCE, run

CACHE = Path(os.environ.get("SKERRY_CACHE", BUILD / "skerry-cache"))


def install(folder, build=BUILD):
    """Installs Skerry, moves the installation into `folder`, and returns where it now is."""
    run("cmake", "--install", build, "--component", "skerry", "--prefix", folder / "first")
    return Path(shutil.move(folder / "first", folder / "déplacé ici"))


class Project:
    def __init__(self, source, binary=None):
        self.source = source
        self.binary = binary or source / "build à part"

    def configure(self, *options, generator="Ninja", status=0):
        done = run("cmake", "-S", self.source, "-B", self.binary, "-G", generator,
                   f"-DSKERRY_CACHE_DIR={CACHE}", *options, status=status)
        return re.sub(r"\s+", " ", done.stderr)

    def build(self, succeeds=True, **options):
        done = run("cmake", "--build", self.binary, "-j", 2, status=0 if succeeds else None,
                   timeout=1800, **options)
        assert succeeds or done.returncode != 0, "the build should have failed"
        return done.stdout + done.stderr

    def edit(self, name, old, new):
        path = self.source / name
        text = path.read_text()
        assert old in text, f"{name} lacks {old}"
        time.sleep(0.02)  # So that its time stamp is later than the build's.
        path.write_text(text.replace(old, new))


def copy_sources(folder):
    """Skerry's sources as they are now, committed or not."""
    return shutil.copytree(SOURCE, folder, ignore=shutil.ignore_patterns(".git", "build", BUILD.name))


def main_options():
    """What gives another build of Skerry the compiler and the flags of the main one."""
    names = "CMAKE_BUILD_TYPE|CMAKE_CXX_COMPILER|CMAKE_CXX_FLAGS(?:_RELEASE)?|SKERRY_WERROR"
    found = re.findall(rf"^({names}):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return [f"-D{name}={value}" for name, value in found]


def follow_guide(case, name, folder, changes=(), **variables):
    """Runs a page's `sh` blocks, with some words changed. They must print its `text` blocks."""
    page = (SOURCE / "docs" / name).read_text()
    script, expected = ("".join(re.findall(rf"```{kind}\n(.*?)```", page, re.S))
                        for kind in ("sh", "text"))
    for old, new in changes:
        script = script.replace(old, new)
    environment = {**os.environ, "SKERRY_CACHE": str(CACHE), "CMAKE_BUILD_PARALLEL_LEVEL": "2",
                   **variables}
    shown = run("bash", "-eo", "pipefail", "-c", f"exec 2>&1\n{script}", cwd=folder, timeout=1800,
                env=environment).stdout
    case.assertTrue(expected)
    case.assertRegex(shown, "(?s)" + ".*".join(map(re.escape, expected.splitlines())))
