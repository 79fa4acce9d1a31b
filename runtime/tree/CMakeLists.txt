add_library(skerry_tree INTERFACE)
add_library(Skerry::tree ALIAS skerry_tree)
set_target_properties(skerry_tree PROPERTIES EXPORT_NAME tree)
target_include_directories(skerry_tree INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(skerry_tree INTERFACE cxx_std_20)
