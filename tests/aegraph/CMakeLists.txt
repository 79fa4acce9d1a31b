skerry_unit_test(aegraph SOURCES graph_test.cpp optimize_test.cpp
                 USES skerry_aegraph skerry_random_program)
skerry_script_test(aegraph_rules rules.py)
skerry_script_test(aegraph_division division.py)
