"""Skerry as its users build it, without LLVM: through FetchContent, and as the tutorial says.

Each compiles all of `skerry` again. To be served by the main build's ccache, it uses the same flags,
in the folder build/release of its copy of the sources.
"""

import os
import shlex
import shutil
import unittest

from examples import PLUGIN, QUERY, check_plugin, check_query
from harness import BUILD, ScratchCase, run
from projects import Project, copy_sources, follow_guide, install, main_options

BOTH = """cmake_minimum_required(VERSION 3.20)
project(Both LANGUAGES C CXX)
add_subdirectory(query)
if(WITH_PLUGIN)
  add_subdirectory(llvm-plugin)
endif()
"""


class FromSource(ScratchCase):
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
                   *main_options()]
        without_llvm = "-DCMAKE_DISABLE_FIND_PACKAGE_LLVM"

        # Cloning empties its folder, so it must come before the build that lies there.
        Project(source / QUERY.name).configure(*options, f"{without_llvm}=ON")
        project = Project(source, fetched / "skerry-src" / "build" / "release")
        environment = {**os.environ, "CCACHE_BASEDIR": str(self.scratch.resolve())}
        project.configure(*options, f"{without_llvm}=ON")
        project.build(env=environment)
        check_query(self, project.binary / "query" / "query")

        # Skerry stays out of its user's installation, unless it is asked.
        run("cmake", "--install", project.binary, "--prefix", self.scratch / "nothing")
        self.assertFalse((self.scratch / "nothing").exists())
        project.configure("-DSKERRY_INSTALL=ON")
        program = install(self.scratch, project.binary) / "bin" / "skerry"
        run(program, "check", self.write("a.rules", "(import clif)"))
        self.assertNotIn("LLVM", run("ldd", program).stdout)

        if (BUILD / "tests" / "peephole.so").exists():
            project.configure("-DWITH_PLUGIN=ON", f"{without_llvm}=OFF")
            project.build(env=environment)
            check_plugin(self, project.binary / "llvm-plugin" / "peephole.so", self.scratch)

    def test_tutorial(self):
        options = shlex.join(["-DCMAKE_DISABLE_FIND_PACKAGE_LLVM=ON", *main_options()])
        follow_guide(self, "tutorial.md", copy_sources(self.scratch / "skerry"),
                     [("~/.local", shlex.quote(str(self.scratch / "local"))),
                      ("-DSKERRY_TESTS=OFF", f"-DSKERRY_TESTS=OFF {options}")],
                     CCACHE_BASEDIR=str(self.scratch.resolve()))


unittest.main()
