get_directory_property(isas DIRECTORY ${PROJECT_SOURCE_DIR}/isa DEFINITION SKERRY_ISAS)
foreach(isa IN LISTS isas)
  skerry_script_test(${isa}_calls calls.py ${isa})
  skerry_script_test(${isa}_operators operators.py ${isa})
  skerry_script_test(${isa}_proofs proofs.py ${isa})
  skerry_script_test(${isa}_random ../fuzz/lowering.py --target ${isa} --count 200)
endforeach()
skerry_script_test(isa_features features.py)
skerry_script_test(aarch64_assembly aarch64_assembly.py)

# For tests/bench/selection.py.
add_executable(selection_bench ../bench/selection/main.cpp)
skerry_configure(selection_bench)
set_target_properties(selection_bench PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(selection_bench PRIVATE skerry_aegraph skerry_codegen skerry_import
                                              skerry_llvm_headers)

foreach(isa IN ITEMS riscv64 s390x)
  if(isa IN_LIST isas)
    skerry_script_test(${isa}_forms forms.py ${isa})
  endif()
endforeach()
add_subdirectory(instructions)
