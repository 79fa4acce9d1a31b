"""Each instruction does what its meaning says, on every target. A wrong meaning is caught."""

import unittest

import isas
from harness import BUILD, SOURCE, ScratchCase, run

INSTRUCTIONS = BUILD / "tests" / "instructions"

# Each is an operator to add, which is a real instruction with a wrong meaning, and the complaint.
PLANTED = {
    "x86_64": [
        ('(op planted ((x $R32) (y $R32)) $R32 (means (bvadd x y))'
         ' (text "{r} = ADD32rr {x}, {y}"))', "the flags"),
        ('(op planted ((x $R32) (n $R8)) $R32 (writes flags (open_flags))'
         ' (means (bvshl x (zero_ext 32 n))) (text "$cl = COPY {n}; {r} = SHL32rCL {x}"))',
         "result 1"),
        ('(op planted ((a $Mem) (x $R32)) () (stores a (truncate 16 x)) (text "MOV32mr {a}, {x}"))',
         "memory holds"),
        ('(op planted ((to (imm Label))) () (jumps (:carry flags) to) (text "JCC_1 {to}, 6"))',
         "it jumps"),
        ('(op planted ((x $R32) (y $R32)) () (traps (= y 0)) (writes flags (open_flags))'
         ' (text "$eax = COPY {x}; CDQ; IDIV32r {y}"))', "it traps"),
        ('(op planted ((k (imm u64))) () (requires (= (bvmul k 3) 12345678901234567))'
         ' (text "NOOP"))', "not run: planted")],
    "aarch64": [
        ('(op planted ((x $W) (y $W)) $W (means (bvudiv x y)) (text "{r} = UDIVWr {x}, {y}"))',
         "result 1"),
        ('(op planted ((x $X) (y $X)) () (writes flags (addition_flags x (bvneg y)))'
         ' (text "%t:gpr64 = SUBSXrr {x}, {y}"))', "the flags"),
        ('(op planted ((a $Scaled)) $X (loads m (effective a 2) 64) (means m)'
         ' (text "{r} = LDRXui {a}"))', "result 1")],
    "riscv64": [
        ('(op planted ((x $X) (y $X)) $X (means (zero_ext 64 (truncate 32 (bvadd x y))))'
         ' (text "{r} = ADDW {x}, {y}"))', "result 1")],
    "s390x": [
        ('(op planted ((a $Long)) $R64 (loads m a 64) (means m) (text "{r} = LG {a}, $noreg"))',
         "result 1"),
        ('(op planted ((x $R32) (y $R32)) () (writes code (unsigned_code x y))'
         ' (text "CR {x}, {y}"))', "the flags")],
}


class Instructions(ScratchCase):
    def test_each_instruction_does_what_it_means(self) -> None:
        for isa in isas.built():
            with self.subTest(isa):
                report = run(INSTRUCTIONS, isa, SOURCE / "isa" / isa / "probe.rules").stdout
                print(report, end="")
                self.assertRegex(report, r"^\w+: \d\d+ operators .* 0 wrong, 0 not run\n$")

    def test_a_wrong_meaning_is_caught(self) -> None:
        for isa in isas.built():
            for operator, complaint in PLANTED.get(isa, []):
                with self.subTest(operator):
                    probes = SOURCE / "isa" / isa / "probe.rules"
                    rules = self.write("planted.rules", f'(import "{probes}")\n{operator}\n')
                    report = run(INSTRUCTIONS, isa, rules, 24, "planted", status=1).stdout
                    self.assertIn(complaint, report)
                    self.assertRegex(report, r"^(wrong|not run): planted")


unittest.main()
