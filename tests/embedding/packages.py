"""What CPack makes, and an example built from it outside the checkout.

The test of docs/embedding.md builds the other example from an installation.
"""

import re
import shutil
import tarfile
import unittest

from examples import check_query
from harness import BUILD, HAS_ASAN, SKERRY_CC, SOURCE, ScratchCase, run
from projects import Project, main_options

NEEDED = {"bin/skerry", "include/skerry/tree.hpp", "share/doc/skerry/docs/tutorial.md",
          "share/doc/skerry/examples/query/CMakeLists.txt",
          *(f"share/cmake/Skerry/Skerry{name}.cmake"
            for name in ("Config", "ConfigVersion", "Rules", "Targets")),
          *(f"share/skerry/{path.relative_to(SOURCE)}" for path in SOURCE.glob("rules/**/*.rules"))}


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class Packages(ScratchCase):
    def pack(self, generator):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.scratch)

    def check_contents(self, prefix, *programs):
        found = files(prefix)
        self.assertEqual(NEEDED - found, set())
        self.assertEqual({name for name in found - NEEDED if name.startswith("bin/")},
                         set(programs))
        for path in prefix.glob("share/cmake/Skerry/*"):
            self.assertNotIn(str(SOURCE), path.read_text())
        rules = self.write("a.rules", "(import clif)\n(rule (simplify (bnot _ (bnot _ x))) x)\n")
        run(prefix / "bin" / "skerry", "gen", "--no-verify", rules, "-o", self.scratch / "a.hpp",
            "--depfile", self.scratch / "a.d")
        read = (self.scratch / "a.d").read_text().replace("\\ ", " ")
        self.assertIn(f"{prefix.resolve()}/share/skerry/rules/clif/clif.rules", read)

    def test_archive_and_example(self):
        self.pack("TGZ")
        [archive] = self.scratch.glob("skerry-*.tar.gz")
        with tarfile.open(archive) as opened:
            opened.extractall(self.scratch / "out")
        [top] = (self.scratch / "out").iterdir()
        prefix = top.rename(self.scratch / "déplacé ici")
        others = ["bin/skerry-cc", "bin/skerry-rise"] if SKERRY_CC.exists() else []
        self.check_contents(prefix, *others)
        (self.scratch / "link").symlink_to(prefix / "bin" / "skerry")
        run(self.scratch / "link", "check", self.scratch / "a.rules")

        work = self.scratch / "mes essais à moi"
        shutil.copytree(prefix / "share" / "doc" / "skerry" / "examples", work / "examples")
        query = Project(work / "examples" / "query")
        query.configure(f"-DCMAKE_PREFIX_PATH={prefix}")
        query.build()
        check_query(self, query.binary / "query")
        query.edit("sql.rules", "(Add bvadd)", "(Add bvor)")
        self.assertRegex(query.build(succeeds=False),
                         r"rule 'add_twice' is refuted(.*\n)+ +left +=")

        if SKERRY_CC.exists():
            midend = Project(work / "examples" / "midend")
            midend.configure(f"-DCMAKE_PREFIX_PATH={prefix}", *main_options() * HAS_ASAN)
            midend.build()
            self.assertRegex(run(midend.binary / "midend").stdout,
                             r"\):\n +v2 = iadd v\d, v\d\n +return v2\n}")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "dpkg-dev is not installed")
    def test_debian_packages(self):
        self.pack("DEB")
        [package] = self.scratch.glob("skerry_*.deb")
        run("dpkg-deb", "--extract", package, self.scratch / "root")
        self.check_contents(self.scratch / "root" / "usr")
        depends = run("dpkg-deb", "--field", package, "Depends").stdout
        for name in ("libz3", "libfmt", "libboost-program-options", "libstdc++"):
            self.assertIn(name, depends)
        self.assertNotRegex(depends, "llvm|-dev")
        if SKERRY_CC.exists():
            [package] = self.scratch.glob("skerry-cc_*.deb")
            depends = run("dpkg-deb", "--field", package, "Depends").stdout
            self.assertLessEqual({"libllvm19", "skerry"}, set(re.split(r"[\s,]+", depends)))
            self.assertIn("./usr/bin/skerry-cc", run("dpkg-deb", "--contents", package).stdout)


unittest.main()
