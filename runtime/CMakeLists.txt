# For a header that takes its types from generated/clif.hpp.
set(SKERRY_CLIF_BASE --base ${PROJECT_SOURCE_DIR}/rules/clif/clif.rules
    --base-namespace skerry::clif --include generated/clif.hpp CACHE INTERNAL "")

add_subdirectory(ir)
add_subdirectory(cfg)
add_subdirectory(aegraph)
add_subdirectory(rise)

# The mid-end is chosen for its speed, and checking each index slows it. A build with
# sanitizers keeps the assertions.
if(SKERRY_BACKEND AND NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize")
  foreach(library skerry_cfg skerry_aegraph)
    target_compile_definitions(${library} PRIVATE $<$<CONFIG:Release>:NDEBUG>)
    # Without them, GCC 12 wrongly sees an overread when a Boost small_vector is moved.
    target_compile_options(${library} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>
                           $<$<CONFIG:Release>:-O3>)
  endforeach()
  set_source_files_properties(aegraph/shipped_rules.cpp DIRECTORY aegraph
                              PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
endif()
