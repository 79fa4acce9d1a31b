"""The command line of skerry-cc, and what it does with bad input."""

import os
import random
import re
import resource
import signal
import subprocess
import unittest

from against_clang import CLANG
from harness import HAS_ASAN, SKERRY_CC, SOURCE, ScratchCase, run

VARIADIC = "int sum(int count, ...) { return count; }\nint main(void) { return sum(0); }\n"


class Commands(ScratchCase):
    def cc(self, *words, **options):
        return run(SKERRY_CC, *words, cwd=self.scratch, **options)

    def test_help_and_version(self):
        self.assertRegex(self.cc("--version").stdout, r"^skerry-cc \d+\.\d+\.\d+\n$")
        for command in ("opt", "compile", "run"):
            self.assertIn(command, self.cc("--help").stdout)
            self.assertIn("--strict", self.cc(command, "--help").stdout)

    def test_wrong_usage(self):
        self.write("a.c", VARIADIC)
        (self.scratch / "folder.c").mkdir()
        for words, message in (
                ("", "no command given"),
                ("compil a.c", "did you mean 'compile'?"),
                ("opt", "needs one file, not 0"),
                ("opt a.c a.c", "needs one file, not 2"),
                ("opt a.cpp", "does not end in .c"),
                ("opt absent.c", "cannot read 'absent.c'"),
                ("opt folder.c", "cannot read 'folder.c'"),
                ("opt a.c --stric", "unrecognised option"),
                ("opt a.c -O9", "-O needs 0, 1, 2 or 3"),
                ("opt a.c --target vax", "unknown target 'vax'; choose from: x86_64"),
                ("opt a.c -- 1", "only a program that is run"),
                ("compile a.c", "compile needs -o"),
                ("compile a.c -o ./a.c", "would replace the input"),
                ("compile a.c -o absent/a.o", "cannot write 'absent/a.o'"),
                ("run a.c --interpret", "--interpret needs a .clif file")):
            with self.subTest(words):
                self.assertIn(message, self.cc(*words.split(), status=2).stderr)
        self.assertEqual((self.scratch / "a.c").read_text(), VARIADIC)
        for variable in ("SKERRY_CLANG", "SKERRY_LINKER"):
            done = self.cc("run", "a.c", status=2, env={**os.environ, variable: "./absent"})
            self.assertIn("cannot run './absent'", done.stderr)

    def test_bad_input_leaves_the_output_alone(self):
        output = self.write("out.o", "old")
        for name, text, message in (
                ("a.c", "int f(void) { return x; }", "a.c:1:22: error:"),
                ("a.ll", "define i32 @f() {\n  ret i8 0\n}", "a.ll:2:7: error:"),
                ("b.ll", "define i8 @f() {\n  %a = add i8 %a, 1\n  ret i8 %a\n}", "is not valid"),
                ("c.ll", 'target triple = "mips-linux-gnu"', "this module is for mips-linux-gnu"),
                ("d.ll", 'target datalayout = "E"', "d.ll: error: this module's pointers or byte"),
                ("e.ll", "declare void @llvm.aarch64.clrex()\ndefine void @f() {\n"
                 "call void @llvm.aarch64.clrex()\nret void\n}", "e.ll: error: Cannot select"),
                ("b.c", 'void f(void) { __asm__("oops"); }', "invalid instruction mnemonic 'oops'"),
                ("b.clif", "function %llvm.trap() {\nblock0:\nreturn\n}", "is reserved"),
                ("c.clif", "function %f() -> i64 {\ngv0 = symbol tls %f\nblock0:\n"
                 "v0 = tls_value.i64 gv0\nreturn v0\n}", "'f' is thread-local in only some places"),
                ("a.bc", "", "a.bc: error: this is not LLVM's bitcode"),
                ("b.bc", b"BC\xc0\xde" + bytes(range(64)), "b.bc: error:"),
                ("a.clif", "functon", "a.clif:1:1: error: expected 'function'")):
            with self.subTest(name):
                self.write(name, text)
                self.assertIn(message, self.cc("compile", name, "-o", output, status=1).stderr)
                self.assertEqual(output.read_text(), "old")

    def test_damaged_bitcode_is_never_a_crash(self):
        def limit_memory():
            if not HAS_ASAN:  # Its shadow would count, so it has a limit of its own.
                resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

        # LLVM's reader leaks when it gives up.
        options = {"env": {**os.environ, "LSAN_OPTIONS": "detect_leaks=0"},
                   "preexec_fn": limit_memory}
        self.write("a.c", VARIADIC)
        run(CLANG, "-c", "-g", "-fdebug-compilation-dir=.", "-emit-llvm", "a.c", cwd=self.scratch)
        whole = (self.scratch / "a.bc").read_bytes()
        generator = random.Random(1)
        errors = ""
        for _ in range(150):
            damaged = bytearray(whole)
            damaged[generator.randrange(len(whole))] = generator.randrange(256)
            self.write("a.bc", bytes(damaged))
            done = self.cc("opt", "a.bc", status=None, timeout=60, **options)
            self.assertEqual(done.returncode, int("a.bc: error: " in done.stderr), done.stderr)
            errors += done.stderr
        self.assertIn("this is not LLVM's bitcode", errors)

    def test_a_signal_ends_the_program_and_leaves_no_file(self):
        self.write("a.c", """#include <stdio.h>
            #include <unistd.h>
            int main(void) { puts("waiting"); fflush(stdout); sleep(60); puts("survived"); }""")
        folder = self.scratch / "temporär files"
        folder.mkdir()
        with subprocess.Popen([SKERRY_CC, "run", self.scratch / "a.c"], stdout=subprocess.PIPE,
                              env={**os.environ, "TMPDIR": str(folder)}, text=True) as process:
            self.assertEqual(process.stdout.readline(), "waiting\n")
            self.assertTrue(list(folder.iterdir()))
            process.terminate()
            self.assertEqual(process.stdout.read(), "")
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(list(folder.iterdir()), [])

    def test_fallbacks_are_named_and_strict_refuses_them(self):
        self.write("a.c", VARIADIC)
        report = self.cc("run", "a.c", "--stats").stderr
        self.assertIn("a.c:1:1: note: %sum is left to LLVM: it takes a variable number", report)
        self.assertIn("functions: 1 of 2 through the rules, 1 left to LLVM", report)
        for words in (["opt"], ["run"], ["compile", "-o", "a.o"]):
            self.assertIn("a.c:1:1: error: %sum cannot go through the rules",
                          self.cc(*words, "a.c", "--strict", status=1).stderr)
        self.assertFalse((self.scratch / "a.o").exists())
        self.write("a.ll", "\ufeff\r\ndefine half @f(half %x) {\r\n  ret half %x\r\n}")
        self.assertIn("a.ll:2:13: note: %f is left to LLVM: it uses the type half",
                      self.cc("opt", "a.ll").stderr)

    def test_flags_and_arguments_stay_text(self):
        self.write("my $headers/é.h", "#define PART 40\n")
        self.write("lib/two.c", "int two(void) { return 2; }")
        run("cc", "-c", "two.c", cwd=self.scratch / "lib")
        run("ar", "rc", "libtwo.a", "two.o", cwd=self.scratch / "lib")
        self.write("@a; b.c", """#include <stdio.h>
            #include "é.h"
            int two(void);
            int main(int count, char **words) {
              printf("%d %s %s", PART + two(), TEXT, words[2]);
            }""")
        done = self.cc("run", "@a; b.c", "-I", "my $headers", '-DTEXT="`a` $b"',
                       "-Llib", "-l", "two", "--", "--help", "* '")
        self.assertEqual(done.stdout, "42 `a` $b * '")

    def test_a_program_that_fails(self):
        for body, message in (("return 3;", "the program exited with status 3"),
                              ("__builtin_trap();", "the program was ended by signal"),
                              ("int absent(void); return absent();", "cannot link")):
            self.write("a.c", f"int main(void) {{ {body} }}")
            self.assertIn("a.c: error: " + message, self.cc("run", "a.c", status=1).stderr)

    def test_outputs(self):
        self.write("a.c", "int twice(int x) { return x + x; }")
        assembly = self.cc("compile", "-S", "a.c").stdout
        self.assertIn("twice:", assembly)
        self.cc("opt", "a.c", "-o", "A.CLIF")
        self.cc("compile", "A.CLIF", "-o", "a.o", "--target", "x86_64")
        self.write("main.c", "int twice(int); int main(void) { return twice(21); }")
        run("cc", "main.c", "a.o", cwd=self.scratch)
        run(self.scratch / "a.out", status=42)
        self.write("empty.c", "")
        self.cc("compile", "empty.c", "-o", "empty.o", "--strict", "--stats")
        self.assertEqual((self.scratch / "empty.o").read_bytes()[:4], b"\x7fELF")

    def test_the_example_and_its_statistics(self):
        hello = SOURCE / "examples/hello/hello.c"
        counts = r"instructions: (\d+) before the mid-end, (\d+) after"
        done = self.cc("run", hello, "--strict", "--stats")
        self.assertIn("9592 primes", done.stdout)
        self.assertIn("cbf43926", done.stdout)
        before, after = map(int, re.search(counts, done.stderr).groups())
        self.assertLess(after, before)
        for level, count in ("-O0", before), ("-O2", after):
            text = self.cc("opt", hello, level).stdout
            self.assertEqual(len(re.findall(r"(?m)^    (?!(?:ss|gv|sig|fn)\d)", text)), count)


unittest.main()
