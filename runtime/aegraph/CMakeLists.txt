skerry_library(aegraph
  SOURCES aliases.cpp build.cpp elaborate.cpp extract.cpp graph.cpp insight.cpp memory.cpp
          optimize.cpp pipeline.cpp rewriter.cpp schedule.cpp shipped_rules.cpp
  USES skerry_cfg)

skerry_add_rules(TARGET skerry_aegraph FILES ${PROJECT_SOURCE_DIR}/rules/opt/midend.rules
                 OUTPUT generated/opt.hpp NAMESPACE skerry::opt OPTIONS ${SKERRY_CLIF_BASE})

add_library(Skerry::aegraph ALIAS skerry_aegraph)
target_include_directories(skerry_aegraph INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
