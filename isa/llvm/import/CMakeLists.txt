skerry_library(import SOURCES builder.cpp import.cpp intrinsics.cpp promises.cpp translate.cpp
               widening.cpp USES skerry_ir)
target_link_libraries(skerry_import PRIVATE skerry_llvm_guard skerry_llvm_headers)
skerry_add_rules(TARGET skerry_import FILES widening.rules OUTPUT generated/widening.hpp
                 NAMESPACE skerry::widening)
