"""Help, the version, and colour, in each program."""

import os
import pty
import re
import shlex
import subprocess
import unittest

from harness import SKERRY, ScratchCase, run

PROGRAMS = sorted(SKERRY.parent.glob("skerry*"))
RED = "\033[1;31merror:\033[0m"


class Terminal(ScratchCase):
    def test_each_command_has_an_example_with_options_that_exist(self):
        for program in PROGRAMS:
            self.assertRegex(run(program, "--version").stdout, rf"^{program.name} \d+\.\d+\.\d+\n$")
            commands = re.findall(r"(?m)^  ([a-z]+)  ", run(program, "--help").stdout)
            self.assertGreaterEqual(len(commands), 3)
            for command in commands:
                text = run(program, command, "--help").stdout
                self.assertEqual(run(program, "help", command).stdout, text)
                example = shlex.split(re.search(rf"Example: {program.name} (.*)", text)[1])
                self.assertEqual(example[0], command)
                done = run(program, *example, status=None, cwd=self.scratch, input="")
                self.assertRegex(done.stderr, "^$|No such file", example)

    def on_terminal(self, **variables):
        environment = {name: value for name, value in os.environ.items() if "COLOR" not in name}
        ours, theirs = pty.openpty()
        subprocess.run([SKERRY, "check", self.write("a.rules", '(nope) ; ": error: "')],
                       stderr=theirs, env={**environment, "TERM": "xterm", **variables},
                       check=False)
        text = os.read(ours, 4096).decode().replace("\r", "")
        os.close(ours)
        os.close(theirs)
        return text

    def test_colour(self):
        plain = self.on_terminal(NO_COLOR="1")
        self.assertNotIn("\033", plain)
        self.assertEqual(self.on_terminal(TERM="dumb"), plain)
        self.assertEqual(self.on_terminal(NO_COLOR="1", CLICOLOR_FORCE="1"), plain)
        for coloured in (self.on_terminal(), self.on_terminal(NO_COLOR="")):
            self.assertEqual(coloured.count(RED), 1)
            self.assertEqual(re.sub("\033[^m]*m", "", coloured), plain)
        for program in PROGRAMS:
            for variables in ({}, {"CLICOLOR_FORCE": "1"}):
                self.assertEqual(RED in run(program, "nope", status=2, env=variables).stderr,
                                 bool(variables))


unittest.main()
