skerry_library(extraction SOURCES exact_extraction.cpp extraction.cpp USES skerry_support)

add_library(skerry_saturate INTERFACE)
add_library(Skerry::saturate ALIAS skerry_saturate)
set_target_properties(skerry_saturate PROPERTIES EXPORT_NAME saturate)
target_include_directories(skerry_saturate INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(skerry_saturate INTERFACE cxx_std_20)
