skerry_library(cfg
  SOURCES analysis.cpp canonical.cpp check.cpp constants.cpp copying.cpp deletion.cpp diamonds.cpp
          dominators.cpp dot.cpp edges.cpp expansion.cpp graph.cpp inliner.cpp jump_passes.cpp
          loop_passes.cpp loops.cpp meeting.cpp promotion.cpp propagation.cpp tidy.cpp values.cpp
  USES skerry_ir)
