skerry_library(random_program SOURCES random_program.cpp USES skerry_cfg)
skerry_library(large_program SOURCES large_program.cpp USES skerry_ir)

skerry_unit_test(cfg SOURCES graph_test.cpp passes_test.cpp random_edits_test.cpp
                 USES skerry_aegraph skerry_large_program skerry_random_program Threads::Threads)
skerry_script_test(cfg_commands commands.py)

# For tests/bench/cfg.py.
add_executable(cfg_bench ../bench/cfg/llvm_peer.cpp ../bench/cfg/main.cpp)
skerry_configure(cfg_bench)
set_target_properties(cfg_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(cfg_bench PRIVATE skerry_aegraph skerry_large_program skerry_llvm_headers)
