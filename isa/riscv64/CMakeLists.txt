skerry_isa(riscv64 SOURCES abi.cpp target.cpp)
