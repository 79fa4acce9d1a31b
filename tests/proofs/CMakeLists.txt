add_executable(oracle oracle/machine.cpp oracle/main.cpp oracle/operators.cpp oracle/rewriter.cpp)
target_link_libraries(oracle PRIVATE skerry_semantics)
add_executable(operator_probe operator_probe.cpp)
target_link_libraries(operator_probe PRIVATE skerry_verify)
foreach(tool oracle operator_probe)
  skerry_configure(${tool})
  set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

skerry_script_test(proof_verdicts verdicts.py)
skerry_script_test(proof_cache cache.py)
skerry_script_test(proof_outputs outputs.py)
# The mutants of magic.rules that are right take many seconds each. The oracle cannot run the
# calls of a library in wide.rules.
skerry_script_test(proof_mutants ../fuzz/mutants.py --sample 80 --bits 16 --jobs 1
                   --without magic.rules wide.rules)
skerry_script_test(proof_operators ../fuzz/operators.py --count 8 --circuits 5)
skerry_script_test(proof_needles ../fuzz/needles.py --count 100)
skerry_script_test(proof_second_solver ../fuzz/second_solver.py --sample 15 --seconds 2 --jobs 1)
