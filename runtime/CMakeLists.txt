# For a header that takes its types from generated/clif.hpp.
set(SKERRY_CLIF_BASE --base ${PROJECT_SOURCE_DIR}/rules/clif/clif.rules
    --base-namespace skerry::clif --include generated/clif.hpp CACHE INTERNAL "")

add_subdirectory(ir)
add_subdirectory(cfg)
add_subdirectory(aegraph)
add_subdirectory(rise)
