cmake_minimum_required(VERSION 3.20)
project(Starter LANGUAGES CXX)

if(NOT TARGET Skerry::skerry)
  find_package(Skerry 0.1 REQUIRED)
endif()

# The build proves the rules, and only then generates simplify.rules.hpp.
add_executable(simplifier main.cpp)
skerry_add_rules(TARGET simplifier FILES simplify.rules NAMESPACE rules)
target_link_libraries(simplifier PRIVATE Skerry::tree)

enable_testing()
add_test(NAME starter_rules COMMAND Skerry::skerry test ${PROJECT_SOURCE_DIR}/simplify.rules)
add_test(NAME starter_program COMMAND simplifier "(add (mul x 8) (sub y y))")
set_tests_properties(starter_program PROPERTIES PASS_REGULAR_EXPRESSION "\n[(]shl x 3[)]")
