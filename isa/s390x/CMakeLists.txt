skerry_isa(s390x SOURCES abi.cpp target.cpp)
