skerry_library(cfg
  SOURCES analysis.cpp canonical.cpp check.cpp constants.cpp copying.cpp deletion.cpp dominators.cpp
          dot.cpp edges.cpp graph.cpp inliner.cpp jump_passes.cpp loop_passes.cpp loops.cpp
          meeting.cpp tidy.cpp values.cpp
  USES skerry_ir)
