# How Skerry's own targets are built.

find_program(SKERRY_CCACHE ccache)
if(SKERRY_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${SKERRY_CCACHE})
endif()

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

function(skerry_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  # The evaluator's float operations must round once each, as the solver's do.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -ffp-contract=off
                         $<$<BOOL:${SKERRY_WERROR}>:-Werror>)
  target_link_libraries(${target} PUBLIC Boost::headers fmt::fmt)
endfunction()

# skerry_library(NAME SOURCES file... [USES target...]) makes the static library skerry_NAME.
function(skerry_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(skerry_${name} STATIC ${arg_SOURCES})
  skerry_configure(skerry_${name})
  target_link_libraries(skerry_${name} PUBLIC ${arg_USES})
endfunction()
