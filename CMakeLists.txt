cmake_minimum_required(VERSION 3.25)
project(Skerry VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A compiler for rewrite rules that proves each rule before it emits any")

option(SKERRY_BACKEND "Build the runtime and skerry-cc, which needs LLVM" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SKERRY_WERROR "Treat warnings as errors" OFF)
set(SKERRY_TEST_DATA "" CACHE PATH "Public test files; without them, their tests are skipped")

include(GNUInstallDirs)
include(cmake/Library.cmake)

find_package(Boost 1.81 REQUIRED COMPONENTS json program_options)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The first stage holds no generated code.
add_subdirectory(support)
add_subdirectory(dsl)
add_subdirectory(runtime/saturate)
add_subdirectory(compiler)

# The second uses what `skerry` generates.
include(cmake/SkerryRules.cmake)
if(SKERRY_BACKEND)
  add_subdirectory(runtime)
  add_subdirectory(isa)
endif()

include(cmake/Install.cmake)

if(SKERRY_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
