"""Skerry as its users build it, without LLVM: through FetchContent, and as the tutorial says.

Each compiles all of `skerry` again. The main build's ccache serves that if the flags are the same,
and so is each path from the build folder. So both build two folders below their copy's root.
"""

import os
import shlex
import shutil
import sys
import unittest

import pages
from copies import copy_sources, install
from examples import PLUGIN, QUERY, check_plugin, check_query
from harness import BUILD, HAS_ASAN, SKIPPED, SOURCE, ScratchCase, run
from projects import Project, main_options

BOTH = """cmake_minimum_required(VERSION 3.20)
project(Both LANGUAGES C CXX)
add_subdirectory(query)
if(WITH_PLUGIN)
  add_subdirectory(llvm-plugin)
endif()
"""
WITHOUT_LLVM = "-DCMAKE_DISABLE_FIND_PACKAGE_LLVM"


class FromSource(ScratchCase):
    def setUp(self):
        super().setUp()
        self.log = self.write("ccache.log", "")
        self.environment = {**os.environ, "CCACHE_BASEDIR": str(self.scratch.resolve()),
                            "CCACHE_STATSLOG": str(self.log), "CMAKE_BUILD_PARALLEL_LEVEL": "2"}

    def tearDown(self):
        entries = self.log.read_text().split("# ")[1:]
        missed = [entry.split("\n")[0] for entry in entries if "_cache_hit" not in entry]
        print(f"ccache served {len(entries) - len(missed)} of {len(entries)} files", *missed)

    def check_alone(self, program):
        run(program, "check", self.write("a.rules", "(import clif)"))
        self.assertNotIn("LLVM", run("ldd", program).stdout)

    def repository(self):
        folder = copy_sources(self.scratch / "repository")
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
            run("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", *command,
                cwd=folder)
        return folder.as_uri()

    def test_fetch_content(self):
        source = self.write("les deux à la fois/CMakeLists.txt", BOTH).parent
        for example in (QUERY, PLUGIN):
            shutil.copytree(example, source / example.name)
        fetched = self.scratch / "dépôts tiers"
        options = [f"-DSKERRY_GIT={self.repository()}", f"-DFETCHCONTENT_BASE_DIR={fetched}",
                   f"{WITHOUT_LLVM}=ON", *main_options()]

        # Cloning empties its folder, so it must come before the build that lies there.
        Project(source / QUERY.name).configure(*options)
        project = Project(source, fetched / "skerry-src" / "build" / "release")
        # ccache follows these links, and so finds generated sources where the main build has them.
        project.binary.mkdir(parents=True)
        for name in ("dsl", "compiler"):
            folder = fetched / "skerry-build" / name
            folder.symlink_to(folder.rename(project.binary / name))
        project.configure(*options)
        project.build(env=self.environment)
        check_query(self, project.binary / "query" / "query")

        # Skerry stays out of its user's installation, unless it is asked.
        run("cmake", "--install", project.binary, "--prefix", self.scratch / "nothing")
        self.assertFalse((self.scratch / "nothing").exists())
        project.configure("-DSKERRY_INSTALL=ON")
        self.check_alone(install(self.scratch, project.binary) / "bin" / "skerry")

        if (BUILD / "tests" / "peephole.so").exists():
            project.configure("-DWITH_PLUGIN=ON", f"{WITHOUT_LLVM}=OFF")
            project.build(env=self.environment)
            check_plugin(self, project.binary / "llvm-plugin" / "peephole.so", self.scratch)

    def test_the_tutorials_installation(self):
        """The test of that page only checks these commands, and goes on with the main build."""
        blocks = pages.blocks((SOURCE / "docs" / "tutorial.md").read_text())
        [commands] = [block.text for block in blocks if "cmake --install" in block.text]
        options = shlex.join([f"{WITHOUT_LLVM}=ON", *main_options()])
        script = commands.replace("-DSKERRY_TESTS=OFF", f"-DSKERRY_TESTS=OFF {options}")
        script = script.replace("~/.local", shlex.quote(str(self.scratch / "local")))
        run("bash", "-ec", script, cwd=copy_sources(self.scratch / "skerry"), env=self.environment,
            timeout=1800)
        self.check_alone(self.scratch / "local" / "bin" / "skerry")


if HAS_ASAN:
    print("skipped: this would build all of skerry twice more, and run nothing that others do not")
    sys.exit(SKIPPED)
unittest.main()
