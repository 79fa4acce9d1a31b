skerry_unit_test(encodings SOURCES encodings_test.cpp USES skerry_verify)
