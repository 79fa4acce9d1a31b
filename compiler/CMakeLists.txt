find_package(PkgConfig REQUIRED)
pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3>=4.8.12)

skerry_library(semantics
  SOURCES semantics/annotations.cpp semantics/builtins.cpp semantics/elaborator.cpp
          semantics/evaluator.cpp semantics/exact.cpp semantics/executor.cpp
          semantics/executor_expressions.cpp semantics/executor_items.cpp
          semantics/executor_patterns.cpp semantics/executor_probe.cpp semantics/executor_specs.cpp
          semantics/executor_widths.cpp semantics/expr.cpp semantics/laws.cpp semantics/meaning.cpp
          semantics/model.cpp semantics/obligation.cpp semantics/path.cpp semantics/site.cpp
          semantics/value.cpp
  USES skerry_dsl)

skerry_library(verify
  SOURCES verify/abstraction.cpp verify/audit.cpp verify/bit_selection.cpp verify/cache.cpp
          verify/counterexample.cpp verify/examiner.cpp verify/gate.cpp verify/integers.cpp
          verify/ladder.cpp verify/narrowing.cpp
          verify/polynomials.cpp verify/prover.cpp verify/reals.cpp
          verify/sampler.cpp verify/solver.cpp verify/splits.cpp
  USES skerry_semantics)
target_link_libraries(skerry_verify PRIVATE PkgConfig::Z3)

skerry_library(match
  SOURCES match/coverage.cpp match/data.cpp match/example.cpp match/interpreter.cpp
          match/loops.cpp match/overlap.cpp match/rows.cpp match/samples.cpp match/stepper.cpp
          match/tree.cpp match/why_not.cpp
  USES skerry_semantics)

# Generated headers carry a copy of the marked part of these.
function(read_pasted variable header)
  file(READ ${header} text)
  string(REGEX REPLACE ".*// BEGIN PASTED\n(.*)// END PASTED.*" "\\1" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
endfunction()
read_pasted(prelude_text emit/prelude.hpp)
read_pasted(primitives_text semantics/primitives.hpp)
read_pasted(spec_harness_text emit/spec_harness.hpp)
configure_file(emit/pasted.cpp.in pasted.cpp @ONLY)

skerry_library(emit
  SOURCES emit/computations.cpp emit/context.cpp emit/dot.cpp emit/evaluator.cpp emit/formula.cpp
          emit/header.cpp emit/matchers.cpp emit/names.cpp emit/right_sides.cpp
          emit/spec_sorts.cpp emit/spec_tests.cpp emit/types.cpp emit/writer.cpp
          ${CMAKE_CURRENT_BINARY_DIR}/pasted.cpp
  USES skerry_match)

skerry_library(synth
  SOURCES synth/bank.cpp synth/constants.cpp synth/lanes.cpp synth/lowering.cpp synth/mining.cpp
          synth/patterns.cpp synth/reader.cpp synth/rewrites.cpp synth/rulebook.cpp
          synth/search.cpp synth/space.cpp synth/term.cpp synth/text.cpp
  USES skerry_match skerry_verify)
# At -O2, GCC vectorises no loop whose length it does not know.
set_source_files_properties(synth/lanes.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

skerry_library(theory
  SOURCES theory/code.cpp theory/language.cpp theory/machine.cpp theory/reader.cpp
          theory/replay.cpp theory/theory.cpp
  USES skerry_match skerry_saturate)

skerry_library(optimizer SOURCES verify/optimizer.cpp USES skerry_extraction)
target_link_libraries(skerry_optimizer PRIVATE PkgConfig::Z3)

skerry_library(driver
  SOURCES driver/compilation.cpp driver/rule_files.cpp driver/subject.cpp driver/tests.cpp
  USES skerry_theory skerry_verify)

skerry_library(report SOURCES report/page.cpp report/verdicts.cpp USES skerry_verify Boost::json)
target_compile_definitions(skerry_report PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
skerry_embed(skerry_report page_assets report/controls.html report/page.css report/page.js)

skerry_library(lsp
  SOURCES lsp/completion.cpp lsp/findings.cpp lsp/hover.cpp lsp/index.cpp lsp/navigation.cpp
          lsp/review.cpp lsp/serve.cpp lsp/server.cpp lsp/text.cpp lsp/transport.cpp
          lsp/workspace.cpp
  USES skerry_driver Boost::json)

skerry_library(serialized SOURCES cli/serialized.cpp USES skerry_extraction Boost::json)

# The build tree mirrors an installation, so the program finds its libraries the same way in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/skerry)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/rules ${PROJECT_BINARY_DIR}/share/skerry/rules SYMBOLIC)

add_executable(skerry
  cli/arguments.cpp cli/extract.cpp cli/format.cpp cli/generate.cpp cli/graph_output.cpp
  cli/init.cpp cli/main.cpp cli/options.cpp cli/prove.cpp cli/recall.cpp cli/report.cpp
  cli/run_tests.cpp cli/saturate.cpp cli/session.cpp cli/synthesize.cpp cli/try.cpp cli/verify.cpp)
add_executable(Skerry::skerry ALIAS skerry)
skerry_configure(skerry)
target_compile_definitions(skerry PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(skerry PRIVATE skerry_command_line skerry_emit skerry_lsp skerry_optimizer
                                     skerry_report skerry_serialized skerry_synth)
set(starter .gitignore CMakeLists.txt README.md expression.hpp ir.rules main.cpp simplify.rules)
list(TRANSFORM starter PREPEND ${PROJECT_SOURCE_DIR}/examples/starter/)
skerry_embed(skerry starter_files ${starter})
