skerry_library(cfg SOURCES analysis.cpp dominators.cpp edges.cpp loops.cpp USES skerry_ir)
