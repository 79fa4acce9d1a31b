cmake_minimum_required(VERSION 3.20)
project(Peephole LANGUAGES C CXX)

set(SKERRY_GIT "" CACHE STRING "A git URL to build Skerry from, in place of an installed one")
if(SKERRY_GIT)
  include(FetchContent)
  FetchContent_Declare(Skerry GIT_REPOSITORY ${SKERRY_GIT} GIT_TAG HEAD)
  FetchContent_MakeAvailable(Skerry)
elseif(NOT TARGET Skerry::skerry)
  find_package(Skerry 0.1 REQUIRED)
endif()

# The proofs need every flag that makes poison, and each version of LLVM adds some.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

# The program that loads the plugin supplies LLVM's symbols.
add_library(peephole MODULE plugin.cpp)
skerry_add_rules(TARGET peephole FILES rules/peephole.rules NAMESPACE peephole)
set_target_properties(peephole PROPERTIES PREFIX "")
target_include_directories(peephole SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(peephole PRIVATE -fno-rtti)
endif()
