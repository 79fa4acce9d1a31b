skerry_library(random_program SOURCES random_program.cpp USES skerry_cfg)
