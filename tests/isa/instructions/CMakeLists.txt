add_executable(instructions code.cpp main.cpp trial.cpp)
skerry_configure(instructions)
set_target_properties(instructions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_compile_definitions(instructions PRIVATE SKERRY_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(instructions PRIVATE skerry_codegen skerry_tools skerry_verify)

add_dependencies(instructions skerry-cc)
skerry_script_test(isa_instructions check.py)
