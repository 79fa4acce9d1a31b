"""Takes the place of the commands that a page must not run from inside a test.

They would build or test Skerry again, install packages or use the network. So their arguments are
only checked against the project. Any other use of `cmake` or `git` goes to the real program.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from harness import BUILD, SOURCE, run

PROGRAMS = ("apt", "apt-get", "cmake", "cpack", "ctest", "git", "npm", "sudo")


def expect(condition: object, message: str) -> None:
    if not condition:
        sys.exit(message)


def after(flag: str, words: list[str]) -> str:
    return words[words.index(flag) + 1] if flag in words[:-1] else ""


def check_tests(words: list[str]) -> None:
    if pattern := after("-R", words):
        names = re.findall(r"^ *Test +#\d+: (\S+)", list_tests(), re.M)
        expect(any(re.search(pattern, name) for name in names), f"no test matches '{pattern}'")


def list_tests() -> str:
    # From a folder of its own, so as not to disturb the logs of the run that this is part of.
    folder = Path(os.environ["STAND_IN_LOG"]).parent
    (folder / "CTestTestfile.cmake").write_text(f'subdirs("{BUILD}")\n')
    return run(real("ctest"), "-N", cwd=folder).stdout


def check_dev(words: list[str]) -> None:
    commands = re.findall(r"^  (\w+) ", run(SOURCE / "dev", "help").stdout, re.M)
    expect(words and words[0] in [*commands, "help", "--help"], f"./dev takes one of {commands}")
    readers = [SOURCE / "dev", *SOURCE.glob("tests/*/*.py")]
    for name in os.environ.keys() - set(os.environ["STAND_IN_VARIABLES"].split()):
        if name.startswith("SKERRY_"):
            expect(any(re.search(rf"\b{name}\b", path.read_text()) for path in readers),
                   f"nothing reads {name}")
    if words[0] == "test":
        check_tests(words)
    if words[0] in ("bench", "fuzz") and len(words) > 1:
        script = SOURCE / "tests" / words[0] / f"{words[1]}.py"
        expect(script.is_file(), f"there is no tests/{words[0]}/{script.name}")
        for flag in re.findall(r"(?:^| )(--[\w-]+)", " ".join(words[2:])):
            expect(f'"{flag}"' in script.read_text(), f"{script.name} has no option {flag}")


def check_build(program: str, words: list[str]) -> None:
    if "--preset" in words:
        kind = "test" if program == "ctest" else "build" if "--build" in words else "configure"
        presets = json.loads((SOURCE / "CMakePresets.json").read_text())[f"{kind}Presets"]
        name = after("--preset", words)
        expect(name in [preset["name"] for preset in presets],
               f"no {kind} preset is named '{name}'")
    settings = (BUILD / "CMakeCache.txt").read_text()
    for name in re.findall(r"-D *(SKERRY\w+)", " ".join(words)):
        expect(f"\n{name}:" in settings, f"the build has no option {name}")
    if program == "cmake" and (folder := after("-B", words)) and not Path(folder).exists():
        Path(folder).symlink_to(BUILD)  # The page may go on to install from there.
    if program == "ctest":
        check_tests(words)
    if program == "cpack":
        expect(after("-G", words) in ("", "TGZ", "DEB"), "the packages are TGZ and DEB")


def check_packages(words: list[str]) -> None:
    known = " ".join(re.findall(r"_packages=\((.*?)\)", (SOURCE / "dev").read_text(), re.S)).split()
    for name in words[1:]:
        expect(name.startswith("-") or name.endswith(".deb") or name in known,
               f"./dev does not install {name}")


def check_npm(words: list[str]) -> None:
    manifest = Path(after("--prefix", words), "package.json")
    expect(manifest.is_file(), f"there is no {manifest}")
    script = after("run", words)
    expect("install" in words or script in json.loads(manifest.read_text())["scripts"],
           f"{manifest} has no script '{script}'")


def clone(words: list[str]) -> None:
    """The page's folder is already a checkout, so the clone is a link to it."""
    names = [word for word in words if not word.startswith("-") and not word.isdigit()]
    expect(len(names) in (1, 2), "git clone takes an address, and perhaps a folder")
    Path(Path(names[-1]).name.removesuffix(".git")).symlink_to(".")


def real(program: str) -> str:
    return shutil.which(program, path=os.environ["STAND_IN_PATH"]) or program


def builds_skerry(words: list[str]) -> bool:
    folder = after("--build", words) or after("-S", words) or after("--test-dir", words)
    is_ours = Path(folder, "dev").exists() or Path(folder).resolve() == BUILD.resolve()
    return "--preset" in words or (folder != "" and is_ours)


def main(program: str, words: list[str]) -> None:
    if program == "sudo":
        expect(words[:1] in (["apt"], ["apt-get"], ["cmake"]), "sudo is only for installing")
        if words[0] != "cmake":
            check_packages(words[1:])
    elif program == "dev":
        check_dev(words)
    elif program.startswith("apt"):
        check_packages(words)
    elif program == "npm":
        check_npm(words)
    elif program == "git" and words[:1] == ["clone"]:
        clone(words[1:])
    elif program == "cpack" or (program in ("cmake", "ctest") and builds_skerry(words)):
        check_build(program, words)
    else:
        os.execv(real(program), [real(program), *words])
    Path(os.environ["STAND_IN_LOG"]).touch()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
