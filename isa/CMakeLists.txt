# Debian keeps each LLVM in a folder of its own.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "skerry-cc needs LLVM 19; set LLVM_DIR, or SKERRY_BACKEND=OFF")
endif()

# Link this privately: LLVM's headers stay out of ours.
add_library(skerry_llvm_headers INTERFACE)
target_include_directories(skerry_llvm_headers SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(skerry_llvm_headers INTERFACE LLVM)

# The folder of each instruction set. It defines `skerry::isa::NAME::target` in skerry_NAME.
set(SKERRY_ISAS x86_64 aarch64 riscv64 s390x)

set(SKERRY_TARGETS ".*" CACHE STRING "The instruction sets to build, as a regular expression")
list(FILTER SKERRY_ISAS INCLUDE REGEX "^(${SKERRY_TARGETS})$")
if(NOT SKERRY_ISAS)
  message(FATAL_ERROR "SKERRY_TARGETS matches no instruction set")
endif()

add_subdirectory(lower)
foreach(isa IN LISTS SKERRY_ISAS)
  add_subdirectory(${isa})
endforeach()
add_subdirectory(llvm)
add_subdirectory(llvm/import)
add_subdirectory(cli)
