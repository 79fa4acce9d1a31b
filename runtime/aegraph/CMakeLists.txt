skerry_library(aegraph
  SOURCES build.cpp elaborate.cpp graph.cpp liveness.cpp optimize.cpp pipeline.cpp rewriter.cpp
          shipped_rules.cpp
  USES skerry_cfg)

skerry_add_rules(TARGET skerry_aegraph FILES ${PROJECT_SOURCE_DIR}/rules/opt/opt.rules
                 OUTPUT generated/opt.hpp NAMESPACE skerry::opt OPTIONS ${SKERRY_CLIF_BASE})

add_library(Skerry::aegraph ALIAS skerry_aegraph)
target_include_directories(skerry_aegraph INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
