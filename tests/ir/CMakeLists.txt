skerry_unit_test(ir SOURCES ir_test.cpp USES skerry_ir)
