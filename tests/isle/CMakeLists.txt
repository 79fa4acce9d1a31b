add_executable(interpret interpret.cpp)
skerry_configure(interpret)
set_target_properties(interpret PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(interpret PRIVATE skerry_driver)

skerry_script_test(differential differential.py)
skerry_script_test(isle_examples examples.py)
skerry_script_test(bad_input bad_input.py)
