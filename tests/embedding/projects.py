"""Users' CMake projects, built in folders whose names have spaces and accents."""

import re
import time

from copies import PROOFS
from harness import BUILD, run


class Project:
    def __init__(self, source, binary=None):
        self.source = source
        self.binary = binary or source / "build à part"

    def configure(self, *options, generator="Ninja", status=0):
        done = run("cmake", "-S", self.source, "-B", self.binary, "-G", generator,
                   f"-DSKERRY_CACHE_DIR={PROOFS}", *options, status=status)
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


def main_options():
    """What gives another build of Skerry the compiler and the flags of the main one."""
    names = "CMAKE_BUILD_TYPE|CMAKE_CXX_COMPILER|CMAKE_CXX_FLAGS(?:_RELEASE)?|SKERRY_WERROR"
    found = re.findall(rf"^({names}):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return [f"-D{name}={value}" for name, value in found]
