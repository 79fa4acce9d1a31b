"""`skerry gen --spec-tests`: right externs pass, planted faults fail, and the rest are named."""

import json
import unittest

from harness import BUILD, SKERRY, SOURCE, ScratchCase, run

RULES = SOURCE / "tests" / "embedding" / "externs.rules"
PROVIDE = ", which breaks its 'provide'"
PLANTED = {
    "log2": "exact_log2(9223372036854775808) failed, though its 'match' holds",
    "quotient": "quotient(-2147483647, 2) gave -1073741824" + PROVIDE,
    "is_near": "is_near(1000000007) gave true" + PROVIDE,
    "halves": "123) threw: equal halves",
    "halves_extractor": "gave 9223372036854775807, 4294967295" + PROVIDE,
    "even": "is_even(257) matched" + PROVIDE,
    "set_bit": "set_bits(4294967295) gave 32" + PROVIDE,
    "encode": "encode(128) gave Operand.Small(-128)" + PROVIDE,
    "opposite": "opposite(Shift(Side.Left, 77)) gave ?, which its sort does not have",
    "middle": "middle(1, 1) gave 0" + PROVIDE,
    "mask": "mask($I128) gave 18446744073709551615" + PROVIDE,
    "nonzero": "is_nonzero($I16{0}) matched" + PROVIDE,
    "offset": "make_offset(4096) gave Offset{0}" + PROVIDE,
    "PAGE": "PAGE is 4095" + PROVIDE}
UNTESTED = {"unspecified": "it has no spec", "heuristic": "its spec promises nothing",
            "square": "its spec leaves a value open"}

# Names that the generated tests, GoogleTest or C++ itself might have wanted.
AWKWARD = """
(type spec (enum Record (Trial (record u8) (source bool))))
(type testing (struct (helper spec) (TEST Host.thing)))
(type Host.thing (primitive thing))
(type draw_u8 (enum (and) FAIL))
(decl pure register_spec_tests (testing draw_u8 u8) u8)
(extern constructor register_spec_tests class)
(spec (register_spec_tests ctx t0 bits) (provide (= result (bvmul (bvadd bits 1) (bvadd bits 1)))))
(decl multi spec_tests (u8) spec)
(extern constructor spec_tests delete)
(spec (spec_tests x) (provide (Record? result)))
(decl multi use (testing draw_u8) spec)
(rule (use a b) (spec_tests (register_spec_tests a b 1)))
"""


class SpecTests(ScratchCase):
    def outcomes(self, suite, status):
        """The names that passed, the failures by name, those skipped, and all that was printed."""
        report = self.scratch / "report.json"
        shown = run(BUILD / "tests" / "externs_test", "--gtest_also_run_disabled_tests",
                    f"--gtest_filter={suite}", f"--gtest_output=json:{report}",
                    status=status).stdout
        tests = json.loads(report.read_text())["testsuites"][0]["testsuite"]
        failed = {test["name"]: test["failures"][0]["failure"]
                  for test in tests if "failures" in test}
        skipped = {test["name"] for test in tests if test["result"] == "SKIPPED"}
        return {test["name"] for test in tests} - set(failed) - skipped, failed, skipped, shown

    def test_right_externs_pass(self):
        passed, _, skipped, shown = self.outcomes("Externs.*", 0)
        self.assertEqual((passed, skipped), (set(PLANTED), set(UNTESTED)))
        for reason in UNTESTED.values():
            self.assertIn(reason, shown)

    def test_each_planted_fault_fails(self):
        _, failed, _, _ = self.outcomes("DISABLED_Planted.*", 1)
        self.assertEqual(set(failed), set(PLANTED))
        for name, message in PLANTED.items():
            self.assertRegex(failed[name], r"^externs.rules:\d+\n")
            self.assertIn(message, failed[name])

    def test_without_a_helper_the_hosts_types_are_skipped(self):
        _, _, skipped, shown = self.outcomes("DISABLED_Unhelped.*:-*.halves*:*.quotient", 0)
        self.assertEqual(skipped, {*UNTESTED, "nonzero", "offset"})
        self.assertIn("the helper has no 'model' for Offset", shown)

    def test_the_summary_counts_and_names(self):
        shown = run(SKERRY, "gen", "--spec-tests", RULES).stderr
        for name, reason in UNTESTED.items():
            self.assertRegex(shown, rf"externs.rules:\d+: '{name}' is not tested: {reason}\n")
        self.assertIn("'nonzero' is tested only with a helper that has 'model' for Value, 'sample' "
                      "for Value\n", shown)
        self.assertIn("17 externs: 12 tested, 2 only with a helper, 3 not tested\n", shown)

    def test_other_reasons(self):
        many = "(type E (enum (A u8) B))" + "".join(
            f"(type S{i} (struct (a {inner}) (b {inner})))"
            for i, inner in enumerate(["E", *(f"S{j}" for j in range(29))]))
        for definitions, sort, clause, reason in [
                ("(type N (primitive N)) (model N (type (bv)))", "N", "(provide (= x 0))",
                 "'N' has a model that holds a real, or a bit-vector of open width"),
                ("(state s (type Bool) (default s))", "u8", "(provide s)", "its spec reads state"),
                ("(state s (type Bool) (default s))", "u8", "(modifies s)",
                 "its spec modifies state"),
                ("", "u16", "(provide (= result x))", "16 bits"),
                ("", "u8", "(require false) (provide (= result x))", "its spec promises nothing"),
                (many, "S3", "(provide (= result 1))", "over 4096 choices"),
                (many.replace(" B)", ")"), "S29", "(provide (= result 1))", "over 4096 parts")]:
            path = self.write("a.rules", f"""{definitions}
                (decl f ({sort}) u8) (extern constructor f f) (spec (f x) {clause})
                (decl g ({sort}) u8) (rule (g x) (f x))""")
            shown = run(SKERRY, "gen", "--spec-tests", path, timeout=60).stderr
            self.assertRegex(shown, f"'f' is not tested: .*{reason}")

    def test_awkward_names_compile_with_clang(self):
        path = self.write("awkward.rules", AWKWARD)
        for name, flag in (("a", "--no-verify"), ("b", "--skeleton"), ("c", "--spec-tests")):
            shown = run(SKERRY, "gen", path, flag, "-o", self.scratch / f"{name}.hpp").stderr
        self.assertIn("1 tested, 1 only with a helper, 0 not", shown)
        source = self.write("a.cpp", """
            #include "a.hpp"
            #include "b.hpp"
            #include "c.hpp"
            struct Helper {
              template <class T> T sample(auto&, std::type_identity<T>, auto&) { return {}; }
            };
            bool a = rules::register_spec_tests("A", [] { return rules::Host(); }, Helper());""")
        run("clang++-19", "-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Werror",
            "-fsyntax-only", source)


unittest.main()
