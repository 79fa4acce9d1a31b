skerry_library(support SOURCES cycles.cpp diagnostics.cpp files.cpp integer.cpp source.cpp threads.cpp
               USES Threads::Threads)
