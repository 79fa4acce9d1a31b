find_package(antlr4-runtime REQUIRED)
find_program(SKERRY_ANTLR antlr4 REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/RulesParser.cpp ${generated}/RulesParser.h
  COMMAND ${SKERRY_ANTLR} -Dlanguage=Cpp -no-listener -Werror -Xexact-output-dir -o ${generated}
          ${CMAKE_CURRENT_SOURCE_DIR}/RulesParser.g4
  DEPENDS RulesParser.g4
  VERBATIM)

skerry_library(dsl
  SOURCES analysis.cpp
          annotation_grammar.cpp builtins.cpp check_expressions.cpp check_operators.cpp
          check_patterns.cpp check_rules.cpp check_sorts.cpp check_specs.cpp check_terms.cpp
          check_types.cpp check_usage.cpp checker.cpp formatter.cpp lexer.cpp loader.cpp
          outline.cpp parser.cpp syntax_builder.cpp theory.cpp ${generated}/RulesParser.cpp
  USES skerry_support)
target_include_directories(skerry_dsl SYSTEM PRIVATE ${generated} ${ANTLR4_INCLUDE_DIR})
target_link_libraries(skerry_dsl PRIVATE antlr4_static)
# The 4.7 tool writes u8"" literals that it means as char strings.
set_source_files_properties(${generated}/RulesParser.cpp PROPERTIES
                            COMPILE_OPTIONS "-w;-fno-char8_t")
