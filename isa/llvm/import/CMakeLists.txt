skerry_library(import SOURCES builder.cpp import.cpp intrinsics.cpp translate.cpp USES skerry_ir)
target_link_libraries(skerry_import PRIVATE skerry_llvm_guard skerry_llvm_headers)
# GCC 12 wrongly sees an overread when a Boost small_vector is moved.
set_source_files_properties(translate.cpp PROPERTIES COMPILE_OPTIONS
                            $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overread>)
