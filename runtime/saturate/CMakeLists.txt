skerry_library(extraction SOURCES exact_extraction.cpp extraction.cpp USES skerry_support)
