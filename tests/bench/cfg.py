"""Repairing the control-flow graph against rebuilding it, and how the mid-end's time grows."""

import argparse
import sys
import tempfile
from pathlib import Path

from figures import Section
from harness import BUILD, SKERRY_CC, run

BENCH = BUILD / "tests" / "cfg_bench"

# Each header, and the macros that turn its definitions on.
LIBRARIES = {
    "stb/stb_image.h": ["STB_IMAGE_IMPLEMENTATION", "STBI_NO_SIMD"],
    "stb/stb_image_write.h": ["STB_IMAGE_WRITE_IMPLEMENTATION"],
    "stb/stb_image_resize.h": ["STB_IMAGE_RESIZE_IMPLEMENTATION"],
    "stb/stb_truetype.h": ["STB_TRUETYPE_IMPLEMENTATION"],
    "stb/stb_vorbis.h": [],
    "stb/stb_c_lexer.h": ["STB_C_LEXER_IMPLEMENTATION"],
    "stb/stb_ds.h": ["STB_DS_IMPLEMENTATION"],
    "stb/stb_dxt.h": ["STB_DXT_IMPLEMENTATION"],
    "stb/stb_herringbone_wang_tile.h": ["STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION"],
    "stb/stb_sprintf.h": ["STB_SPRINTF_IMPLEMENTATION"],
    "stb/stb_tilemap_editor.h": ["STB_TILEMAP_EDITOR_IMPLEMENTATION", "STBTE_DRAW_RECT(...)=",
                                 "STBTE_DRAW_TILE(...)="],
    "stb/stb_voxel_render.h": ["STB_VOXEL_RENDER_IMPLEMENTATION", "STBVOX_CONFIG_MODE=0"],
    "xxhash.h": ["XXH_STATIC_LINKING_ONLY", "XXH_IMPLEMENTATION", "XXH_VECTOR=0"],
}


def translate(folder: Path) -> list[Path]:
    """The libraries as CLIF, before the mid-end."""
    files = []
    for header, macros in LIBRARIES.items():
        source = folder / (Path(header).stem + ".c")
        source.write_text(f"#include <string.h>\n#include <{header}>\n")
        files.append(source.with_suffix(".clif"))
        run(SKERRY_CC, "opt", "-O0", source, "-o", files[-1], *(f"-D{macro}" for macro in macros))
    return files


def main() -> int:
    parts = {"deletion": Section("cfg-deletion"), "pipeline": Section("cfg-pipeline"),
             "scale": Section("cfg-growth")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="run one part")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory(prefix="skerry-bench-") as folder:
        files = [] if only == "scale" else translate(Path(folder))
        for part in [only] if only else parts:
            parts[part].say(run(BENCH, part, *([] if part == "scale" else files)).stdout.strip())
            parts[part].publish()
    return 0


sys.exit(main())
