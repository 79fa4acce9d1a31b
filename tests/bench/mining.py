"""What the mined rules do to real programs; or with `--terms`, the corpus that they are mined from.

The programs are the workloads of tests/corpus, and whole libraries from the same packages. With
$SKERRY_CC_BASELINE naming a skerry-cc that was built without rules/opt/mined.rules, it also
compares the two compilers' code.
"""

import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpus import WORKLOADS
from figures import Section
from harness import SKERRY_CC, SOURCE, run

MINED = SOURCE / "rules" / "opt" / "mined.rules"

# Each header, and the macros that make it define all its functions.
LIBRARIES = {
    "stb/stb.h": ["STB_DEFINE"],
    "stb/stb_connected_components.h": ["STB_CONNECTED_COMPONENTS_IMPLEMENTATION",
                                       "STBCC_GRID_COUNT_X_LOG2 10", "STBCC_GRID_COUNT_Y_LOG2 10"],
    "stb/stb_divide.h": ["STB_DIVIDE_IMPLEMENTATION"],
    "stb/stb_herringbone_wang_tile.h": ["STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION"],
    "stb/stb_hexwave.h": ["STB_HEXWAVE_IMPLEMENTATION"],
    "stb/stb_image.h": ["STB_IMAGE_IMPLEMENTATION", "STBI_NO_SIMD"],
    "stb/stb_image_write.h": ["STB_IMAGE_WRITE_IMPLEMENTATION"],
    "stb/stb_rect_pack.h": ["STB_RECT_PACK_IMPLEMENTATION"],
    "stb/stb_tilemap_editor.h": ["STB_TILEMAP_EDITOR_IMPLEMENTATION",
                                 "STBTE_DRAW_RECT(...) draw(__VA_ARGS__)",
                                 "STBTE_DRAW_TILE(...) draw(__VA_ARGS__)"],
    "stb/stb_truetype.h": ["STB_TRUETYPE_IMPLEMENTATION"],
    "stb/stb_vorbis.h": [],
    "stb/stb_voxel_render.h": ["STB_VOXEL_RENDER_IMPLEMENTATION", "STBVOX_CONFIG_MODE 0"],
    "xxhash.h": ["XXH_IMPLEMENTATION", "XXH_STATIC_LINKING_ONLY", "XXH_VECTOR 0"],
}


def programs(folder: Path) -> list[Path]:
    paths = list(WORKLOADS)
    for header, macros in LIBRARIES.items():
        paths.append(folder / f"whole_{Path(header).stem}.c")
        paths[-1].write_text("#include <stdlib.h>\nvoid draw(int, ...);\n"
                             + "".join(f"#define {macro}\n" for macro in macros)
                             + f"#include <{header}>\n")
    return paths


def report_firings(paths: list[Path]) -> None:
    firings: Counter[str] = Counter()
    for path in paths:
        stats = run(SKERRY_CC, "opt", path, "--stats").stderr
        firings.update({name: int(count)
                        for count, name in re.findall(r"^ *(\d+)  (mined_\w+)", stats, re.M)})
    shipped = re.findall(r"\(rule (\w+)", MINED.read_text())
    section = Section("mining")
    section.say(f"{len(firings)} of the {len(shipped)} mined rules fire, {firings.total():,} times "
                "in all.")
    section.publish()
    assert len(firings) >= 50


def sizes(compiler: Path | str, path: Path, folder: Path) -> Counter[str]:
    clif = run(compiler, "opt", path).stdout
    run(compiler, "compile", path, "-o", folder / "out.o")
    sections = run("size", "-A", folder / "out.o").stdout
    return Counter({
        "operators, without constants": len(re.findall(r"^ +v\d+ = (?!\w+const)", clif, re.M)),
        "bytes of code": sum(map(int, re.findall(r"^\.text\S* +(\d+)", sections, re.M)))})


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = programs(folder)
        if sys.argv[1:] == ["--terms"]:
            for path in paths:
                print(run(SKERRY_CC, "opt", path, "--terms").stdout, end="")
            return
        report_firings(paths)
        baseline = os.environ.get("SKERRY_CC_BASELINE")
        if not baseline:
            print("the comparison is skipped: set SKERRY_CC_BASELINE")
            return
        before, after = (sum((sizes(compiler, path, folder) for path in paths), Counter())
                         for compiler in (baseline, SKERRY_CC))
        for what, count in before.items():
            print(f"{what}: {count} without them, {after[what]} with "
                  f"({after[what] / count - 1:+.2%})")


main()
