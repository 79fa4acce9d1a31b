"""skerry-cc with no command stands in for cc, in a Makefile and by hand."""

import os
import time
import unittest

import isas
from harness import SKERRY_CC, ScratchCase, run

PROJECT = {
    "Makefile": """
CFLAGS = -O2 -g -std=c11 -Wall -Wextra -Werror -Wlogical-op -pedantic -pipe -fPIC -fwrapv \\
         -fno-strict-aliasing -pthread -MMD -MP
CPPFLAGS = -I include -isystem vendor -DGREETING='"hello, world"' -DGONE -UGONE
LDFLAGS = -L. -pthread -Wl,-rpath,'$$ORIGIN' -Wl,--as-needed
LDLIBS = -lshared -lm

main: main.o answer.o libparts.a | libshared.so
libparts.a: src/square.o src/root.o
\t$(AR) rcs $@ $^
libshared.so: src/counter.c
\t$(CC) $(CPPFLAGS) $(CFLAGS) -shared -o $@ $<
-include *.d src/*.d
""",
    "include/parts.h": "#define SIDE 7\nint square(void);\ndouble root(double);\nint next(void);\n",
    "vendor/extra.h": "extern const int answer;\n",
    "src/square.c": '#include "parts.h"\nint square(void) { return SIDE * SIDE; }\n',
    "src/root.c": "#include <math.h>\ndouble root(double x) { return cbrt(x); }\n",
    "src/counter.c": "int count;\nstatic _Thread_local int step = 2;\n"
                     "int next(void) { return count += step++; }\n",
    "answer.S": '.section .rodata\n.globl answer\n.balign 4\nanswer: .long 42\n'
                '.section .note.GNU-stack, ""\n',
    "main.c": """#include <extra.h>
#include <stdio.h>
#include "parts.h"
#ifdef GONE
#error
#endif
int main(void) {
  next();
  printf("%s %d %g %d %d", GREETING, square(), root(27), next(), answer);
}
""",
}


class LikeCc(ScratchCase):
    def cc(self, *words, **options):
        return run(SKERRY_CC, *words, cwd=self.scratch, **options)

    def test_a_makefile_with_its_builtin_rules(self):
        for isa in isas.built():
            with self.subTest(isa):
                for name, text in PROJECT.items():
                    self.write(f"{isa}/{name}", text)
                folder = self.scratch / isa
                make = ("make", "-C", folder, f"CC={SKERRY_CC} --target {isa} --strict")
                program = (*isas.emulator(isa), folder / "main")
                run(*make)
                self.assertEqual(run(*program).stdout, "hello, world 49 3 5 42")

                # The files of dependencies name the right objects.
                header = folder / "include/parts.h"
                header.write_text(header.read_text().replace("7", "9"))
                os.utime(header, (time.time() + 5,) * 2)
                commands = run(*make).stdout
                self.assertIn("src/square.c", commands)
                self.assertNotIn("src/root.c", commands)
                self.assertEqual(run(*program).stdout, "hello, world 81 3 5 42")

    def test_stages_and_their_default_names(self):
        self.write("src/a.c", "int b(void);\nint main(void) { return b() + N; }\n")
        self.write("b.c", "int b(void) { return 40; }\n")
        self.cc("src/a.c", "b.c", "-DN=1")
        run(self.scratch / "a.out", status=41)
        self.cc("-c", "-D", "N=2", "-Os", "src/a.c", "b.c")
        self.cc("-S", "-O0", "b.c")
        self.assertIn("b:", (self.scratch / "b.s").read_text())
        self.cc("a.o", "b.s", "-oprogram")
        run(self.scratch / "program", status=42)
        self.assertIn("b() + 3", self.cc("-E", "-DN=3", "src/a.c").stdout)
        self.assertEqual(self.cc("-MM", "b.c").stdout, "b.o: b.c\n")
        self.assertIn("7", self.cc("-E", "-P", "-DN=7", "-x", "c", "-", input="N").stdout)
        self.cc("-c", "b.c", "-MD", "-MF", "deps", "-MT", "goal")
        self.assertRegex((self.scratch / "deps").read_text(), "^goal: b.c")
        self.assertIn("through the rules", self.cc("--stats", "-c", "b.c").stderr)
        self.assertIn("-linux-gnu", self.cc("-dumpmachine").stdout)

    def test_flags_that_cannot_be_obeyed_are_not_passed_over(self):
        self.write("a.c", "int main(void) { int unused; }")
        self.assertIn("warning: -fstack-protector-strong has no effect",
                      self.cc("-c", "a.c", "-fstack-protector-strong").stderr)
        self.assertIn("unused", self.cc("-c", "a.c", "-Wall", "-Werror", status=1).stderr)
        self.write("b.cpp", "")
        for words, message in (("a.c -fsanitize=address", "-fsanitize=address is not supported"),
                               ("a.c -q", "unrecognised option '-q'"),
                               ("a.c --", "unrecognised option '--'"),
                               ("a.c -o", "-o needs a value"),
                               ("-O2", "no input file"),
                               ("-c a.c a.c -o a.o", "-c with -o needs one file, not 2"),
                               ("a.c -o a.c", "would replace the input"),
                               ("a.c absent.o", "cannot read 'absent.o'"),
                               ("-c a.o", "does not end in .c"),
                               ("b.cpp", "does not end in .c")):
            with self.subTest(words):
                self.assertIn(message, self.cc(*words.split(), status=2).stderr)
        self.assertIn("cannot link", self.cc("a.c", "-labsent", status=1).stderr)


unittest.main()
