skerry_isa(x86_64 SOURCES abi.cpp target.cpp)
