skerry_library(support
  SOURCES cycles.cpp diagnostics.cpp files.cpp integer.cpp source.cpp terminal.cpp threads.cpp
          uri.cpp
  USES Threads::Threads)
skerry_library(command_line SOURCES command_line.cpp USES skerry_support Boost::program_options)
