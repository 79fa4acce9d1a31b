# The examples are also built here, with the project's warnings, so that the linters see them.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/query query)
skerry_configure(query)
set_target_properties(query PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
if(SKERRY_BACKEND)
  add_subdirectory(${PROJECT_SOURCE_DIR}/examples/llvm-plugin llvm-plugin)
  skerry_configure(peephole)
  target_compile_options(peephole PRIVATE -Wno-unused-parameter)
  set_target_properties(peephole PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  skerry_script_test(llvm_plugin llvm_plugin.py)
endif()

skerry_unit_test(tree SOURCES tree_test.cpp USES Skerry::tree)
skerry_add_rules(TARGET tree_test FILES tree.rules NAMESPACE arithmetic)

skerry_unit_test(externs SOURCES externs_test.cpp)
skerry_add_rules(TARGET externs_test FILES externs.rules NO_VERIFY)
skerry_add_rules(TARGET externs_test FILES externs.rules OUTPUT externs_specs.hpp
                 OPTIONS --spec-tests)
skerry_script_test(spec_tests spec_tests.py)

skerry_script_test(query query.py)
skerry_script_test(workflow workflow.py)
skerry_script_test(from_source from_source.py)
set_tests_properties(from_source PROPERTIES TIMEOUT 2400)
if(SKERRY_INSTALL)
  skerry_script_test(add_rules add_rules.py)
  skerry_script_test(packages packages.py)
endif()
