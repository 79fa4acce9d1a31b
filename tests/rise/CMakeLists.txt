add_executable(rise_planted planted_rules.cpp)
skerry_configure(rise_planted)
set_target_properties(rise_planted PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(rise_planted PRIVATE skerry_rise_main)
skerry_add_rules(TARGET rise_planted FILES planted.rules OUTPUT generated/planted.hpp
                 NAMESPACE skerry::rise::planted OPTIONS ${SKERRY_RISE_BASE})

skerry_script_test(rise.goals goals.py)
