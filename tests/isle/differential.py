"""The compiled matcher, the tree interpreter and a plain reference must choose the same rules and
bindings, on seeded random rules and inputs."""

import collections
import random
import re
import shutil
import unittest
from pathlib import Path

import harness
from random_rules import Generator, numbers, text

HERE = Path(__file__).resolve().parent
HOST_TYPES = {"u8": "Byte", "i16": "std::int16_t", "Value": "Host::Value"}


class Disagreement(AssertionError):
    pass


def write_rules(path, terms, tests=False):
    """Returns the term and the rule of each line that has one."""
    lines, owners = ['(import "random.rules")'], {}
    for term in terms:
        kind = "multi" if term.is_multi else "partial"
        lines.append(f"(decl {kind} {term.name} ({' '.join(term.sorts)}) Out)")
        for rule in term.rules:
            lines.append(rule.text(term.name))
            owners[len(lines)] = term, rule
        lines += [text(("test", (term.name, *arguments))) for arguments in term.inputs * tests]
    path.write_text("\n".join(lines) + "\n")
    return owners


def can_fire(term, rule, arguments):
    return rule.results(arguments) and not any(
        other.results(arguments) for other in term.rules
        if not term.is_multi and other.priority > rule.priority)


def drop_refused(path, terms, counts):
    """Drops the rules that the compiler refuses. One that it calls dead must never fire."""
    while True:
        terms[:] = [term for term in terms if term.rules]
        owners = write_rules(path, terms)
        done = harness.run(harness.SKERRY, "check", path, status=None)
        assert done.returncode in (0, 1), done.stderr
        found = re.findall(rf"{path.name}:(\d+):\d+: (error|warning): (.*)", done.stderr)
        for line, severity, message in found:
            if (severity == "error" and "overlaps" not in message and "limit" not in message
                    or "can never" in message):
                term, rule = owners[int(line)]
                counts["dead rules"] += 1
                if any(can_fire(term, rule, arguments) for arguments in term.inputs):
                    raise Disagreement(f"{rule.text(term.name)} can fire, but: {message}")
        if done.returncode == 0:
            return
        refused = {int(line) for line, severity, _ in found if severity == "error"}
        assert refused, done.stderr
        for term, rule in map(owners.get, refused):
            term.rules.remove(rule)


def run_compiled(folder, terms, plant):
    header = folder / "random.hpp"
    harness.run(harness.SKERRY, "gen", "--no-verify", folder / "set.rules", "-o", header)
    header.write_text(plant(header.read_text()))
    calls, inputs = [], []
    for index, term in enumerate(terms):
        reads = "".join(f"auto a{i} = read<{HOST_TYPES.get(sort, sort)}>(); "
                        for i, sort in enumerate(term.sorts))
        call = f"{term.name}(host, {', '.join(f'a{i}' for i in range(len(term.sorts)))}"
        calls.append(f"case {index}: {{ {reads}"
                     + (f"{call}, each)" if term.is_multi else f"once({call}))") + "; break; }\n")
        inputs += [[index] + [n for pair in zip(arguments, term.sorts) for n in numbers(*pair)]
                   for arguments in term.inputs]
    (folder / "calls.inc").write_text("".join(calls))
    shutil.copy(HERE / "random_host.cpp.in", folder / "host.cpp")
    harness.run(harness.CXX, "-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
                "-Wno-unused-but-set-variable" if len(terms) < 10 else "-Wunused",
                folder / "host.cpp", "-o", folder / "host")
    return harness.run(folder / "host", input="".join(
        " ".join(map(str, line)) + "\n" for line in inputs)).stdout.splitlines()


def run_interpreted(folder, terms, plant):
    path = folder / "tests.rules"
    write_rules(path, terms, tests=True)
    path.write_text(plant(path.read_text()))
    return harness.run(harness.BUILD / "tests" / "interpret", path).stdout.splitlines()


def agrees(term, arguments, results):
    """Whether the results are what trying each rule gives."""
    matching = [(rule, found) for rule in term.rules if (found := rule.results(arguments))]
    if term.is_multi:
        return set(results) <= set().union(*(found for _, found in matching)) and all(
            found & set(results) if rule.is_symmetric() else found <= set(results)
            for rule, found in matching)
    top = [found for rule, found in matching
           if rule.priority == max(other.priority for other, _ in matching)]
    # Two rules at the top would be an overlap that the compiler missed.
    return len(results) == len(top) <= 1 and all(results[0] in found for found in top)


def compare(folder, seed, sizes, in_header=str, in_interpreter=str):
    """Makes one term for each number of rules in `sizes`. Returns counts of what was compared."""
    generator = Generator(random.Random(seed))
    terms = [generator.term(f"pick{i}", size, 60 + size) for i, size in enumerate(sizes)]
    counts = collections.Counter()
    shutil.copy(HERE / "random.rules", folder)
    drop_refused(folder / "set.rules", terms, counts)
    calls = [(term, arguments) for term in terms for arguments in term.inputs]
    for (term, arguments), compiled, interpreted in zip(
            calls, run_compiled(folder, terms, in_header),
            run_interpreted(folder, terms, in_interpreter), strict=True):
        results = compiled.split(";")[:-1]
        if compiled != interpreted or not agrees(term, arguments, results):
            reference = "".join(f"\n  {rule.text(term.name)} gives {sorted(found)}"
                                for rule in term.rules if (found := rule.results(arguments)))
            raise Disagreement(f"seed {seed}: {text((term.name, *arguments))}\n"
                               f"compiled: {compiled}\ninterpreted: {interpreted}{reference}")
        counts.update(calls=1, results=len(results))
    counts["rules"] = sum(len(term.rules) for term in terms)
    return counts


class Differential(harness.ScratchCase):
    def test_all_three_agree(self):
        counts = compare(self.scratch, 1, [4, 12, 25] * 8 + [150] * 3)
        print(dict(counts))
        self.assertGreater(counts["rules"], 300)
        self.assertGreater(counts["results"], 2000)
        self.assertIn("_part", (self.scratch / "random.hpp").read_text())

    def test_a_wrong_binding_in_the_matcher_is_caught(self):
        with self.assertRaises(Disagreement):
            compare(self.scratch, 2, [12] * 6,
                    in_header=lambda header: header.replace("ctx.half(", "ctx.half(2 + "))

    def test_a_fault_that_both_share_is_caught(self):
        with self.assertRaises(Disagreement):
            compare(self.scratch, 2, [12] * 6,
                    in_header=lambda header: header.replace("::Data{std::uint16_t{1}", "::Data{2"),
                    in_interpreter=lambda rules: rules.replace("(Out.Data 1 ", "(Out.Data 2 "))


if __name__ == "__main__":
    unittest.main()
