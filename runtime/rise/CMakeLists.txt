set(rules ${PROJECT_SOURCE_DIR}/rules/rise)

# For a header that takes its types from generated/rise_language.hpp.
set(SKERRY_RISE_BASE --base ${rules}/language.rules --base-namespace skerry::rise::language
    --include generated/rise_language.hpp CACHE INTERNAL "")

skerry_library(rise
  SOURCES c_code.cpp evaluator.cpp inference.cpp reader.cpp search.cpp terms.cpp
  USES skerry_dsl skerry_saturate)
skerry_add_rules(TARGET skerry_rise FILES ${rules}/language.rules
                 OUTPUT generated/rise_language.hpp NAMESPACE skerry::rise::language)

# The program without its rules, so that a test can give it wrong ones.
skerry_library(rise_main SOURCES main.cpp USES skerry_rise skerry_command_line)
target_compile_definitions(skerry_rise_main PRIVATE SKERRY_VERSION="${PROJECT_VERSION}")

add_executable(skerry-rise shipped_rules.cpp)
skerry_configure(skerry-rise)
target_link_libraries(skerry-rise PRIVATE skerry_rise_main)
skerry_add_rules(TARGET skerry-rise FILES ${rules}/rise.rules OUTPUT generated/rise.hpp
                 NAMESPACE skerry::rise::shipped OPTIONS ${SKERRY_RISE_BASE})
