set(declarations "")
set(addresses "")
foreach(isa IN LISTS SKERRY_ISAS)
  string(APPEND declarations "namespace ${isa} { extern const Target target; }\n")
  string(APPEND addresses "&${isa}::target, ")
endforeach()
configure_file(targets.cpp.in targets.cpp @ONLY)

skerry_library(llvm_guard SOURCES guard.cpp USES skerry_support)
target_link_libraries(skerry_llvm_guard PRIVATE skerry_llvm_headers)

list(TRANSFORM SKERRY_ISAS PREPEND skerry_ OUTPUT_VARIABLE libraries)
skerry_library(codegen SOURCES codegen.cpp handover.cpp ${CMAKE_CURRENT_BINARY_DIR}/targets.cpp
               USES skerry_lower)
target_link_libraries(skerry_codegen PRIVATE ${libraries} skerry_llvm_headers)
