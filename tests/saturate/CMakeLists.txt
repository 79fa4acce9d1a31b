skerry_unit_test(saturate SOURCES graph_test.cpp USES Skerry::saturate)
skerry_add_rules(TARGET saturate_test FILES embedded.rules)

# The test of docs/saturation.md builds the example from an installation.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/saturation chain)
skerry_configure(chain)
set_target_properties(chain PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

skerry_script_test(saturate_commands commands.py)
skerry_script_test(saturate_evaluation evaluation.py)
skerry_script_test(saturate_results results.py)
