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
  # GCC 12's stable_sort uses a function that its own headers deprecate, and Clang says so.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  target_link_libraries(${target} PUBLIC Boost::headers fmt::fmt)
endfunction()

# skerry_library(NAME SOURCES file... [USES target...]) makes the static library skerry_NAME.
function(skerry_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(skerry_${name} STATIC ${arg_SOURCES})
  skerry_configure(skerry_${name})
  target_link_libraries(skerry_${name} PUBLIC ${arg_USES})
endfunction()

# skerry_embed(TARGET VARIABLE FILE...) builds text files into a target, which declares
# `extern const std::span<const EmbeddedFile> VARIABLE` in the namespace skerry.
function(skerry_embed target variable)
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(READ ${file} text)
    cmake_path(GET file FILENAME name)
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  file(CONFIGURE OUTPUT ${variable}.cpp @ONLY CONTENT [[
#include "support/embedded.hpp"

namespace skerry {
constexpr EmbeddedFile files[] = {
@entries@};
extern const std::span<const EmbeddedFile> @variable@ = files;
}
]])
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${variable}.cpp)
endfunction()
