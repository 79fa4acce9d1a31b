find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Between them, these run each use of threads, and need only `skerry`.
set(threaded_tests language_server proof_cache proof_outputs synth_census synth_commands)

# skerry_unit_test(NAME SOURCES file... USES target...) is one GoogleTest program.
function(skerry_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name}_test ${arg_SOURCES})
  skerry_configure(${name}_test)
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE ${arg_USES} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
  set_tests_properties(${name} PROPERTIES TIMEOUT 1800)
endfunction()

# skerry_script_test(NAME SCRIPT [ARGUMENT...]) runs a Python script, which can import `harness`.
function(skerry_script_test name script)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set(environment
      PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support PYTHONDONTWRITEBYTECODE=1
      SKERRY_BUILD=${PROJECT_BINARY_DIR} SKERRY_CACHE=${SKERRY_CACHE_DIR}
      SKERRY_TEST_DATA=${SKERRY_TEST_DATA} CXX=${CMAKE_CXX_COMPILER})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77
                       TIMEOUT 1800)
  if(name IN_LIST threaded_tests)
    set_tests_properties(${name} PROPERTIES LABELS threads)
  endif()
endfunction()

add_subdirectory(unit)
add_subdirectory(files)
add_subdirectory(isle)
add_subdirectory(proofs)
add_subdirectory(synth)
add_subdirectory(embedding)
add_subdirectory(extraction)
add_subdirectory(saturate)
add_subdirectory(workbench)
add_subdirectory(fuzz/parsers)
add_subdirectory(docs)
if(SKERRY_BACKEND)
  add_subdirectory(ir)
  add_subdirectory(cfg)
  add_subdirectory(rise)
  add_subdirectory(aegraph)
  add_subdirectory(isa)
  add_subdirectory(x86_64)
  add_subdirectory(cc)
endif()
