skerry_isa(aarch64 SOURCES abi.cpp target.cpp)
