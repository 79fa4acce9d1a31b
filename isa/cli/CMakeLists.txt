# Its bitcode must be no newer than the LLVM that reads it.
find_program(SKERRY_CLANG NAMES clang-${LLVM_VERSION_MAJOR} clang HINTS ${LLVM_TOOLS_BINARY_DIR}
             DOC "The clang that skerry-cc runs, unless the variable SKERRY_CLANG names another")
set(clang clang-${LLVM_VERSION_MAJOR})
if(SKERRY_CLANG)
  set(clang ${SKERRY_CLANG})
endif()

skerry_library(tools SOURCES tools.cpp USES skerry_aegraph)
target_compile_definitions(skerry_tools PRIVATE SKERRY_CLANG="${clang}")

add_executable(skerry-cc arguments.cpp inlining.cpp like_cc.cpp main.cpp native.cpp observer.cpp
                         pipeline.cpp program.cpp run_lines.cpp user_rules.cpp)
skerry_configure(skerry-cc)
target_compile_definitions(skerry-cc PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")
target_link_libraries(skerry-cc PRIVATE skerry_aegraph skerry_codegen skerry_import skerry_tools
                                        skerry_llvm_guard skerry_llvm_headers skerry_command_line
                                        skerry_driver)

target_sources(skerry-cc PRIVATE saturation.cpp saturation_rules.cpp)
target_link_libraries(skerry-cc PRIVATE skerry_extraction skerry_saturate)
skerry_add_rules(TARGET skerry-cc FILES association.rules
                 OUTPUT generated/association.hpp NAMESPACE skerry::association
                 OPTIONS ${SKERRY_CLIF_BASE})
# This is the mid-end's whole matcher again, and it is seldom run.
set_source_files_properties(saturation_rules.cpp PROPERTIES COMPILE_OPTIONS -Og)
