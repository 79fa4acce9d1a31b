skerry_unit_test(aegraph SOURCES graph_test.cpp memory_test.cpp optimize_test.cpp
                 USES skerry_aegraph skerry_random_program)
skerry_script_test(aegraph_rules rules.py)
skerry_script_test(aegraph_division division.py)
skerry_script_test(aegraph_commands commands.py)

# For tests/bench/midend.py.
add_executable(midend_bench ../bench/midend/main.cpp)
skerry_configure(midend_bench)
set_target_properties(midend_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(midend_bench PRIVATE skerry_aegraph skerry_import skerry_llvm_headers)
skerry_script_test(aegraph_expected_costs expected_costs.py)
