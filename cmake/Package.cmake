# `cpack` makes one .tar.gz, and a .deb for each program, so that `skerry` does not pull in LLVM.

set(CPACK_GENERATOR TGZ)
find_program(SKERRY_SHLIBDEPS dpkg-shlibdeps)
if(SKERRY_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_PACKAGE_NAME skerry)
set(CPACK_PACKAGE_VENDOR Skerry)
set(CPACK_PACKAGE_CONTACT Skerry CACHE STRING "The maintainer that the packages name")
set(CPACK_PACKAGE_FILE_NAME
    skerry-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_SKERRY_PACKAGE_NAME skerry)
set(CPACK_DEBIAN_SKERRY_PACKAGE_SUGGESTS "cmake (>= 3.20)")
set(CPACK_DEBIAN_SKERRY_DESCRIPTION
    "The rule compiler, its rule libraries, its CMake package and the driver for plain trees.")

set(CPACK_DEBIAN_CC_PACKAGE_NAME skerry-cc)
if(TARGET skerry-cc)
  # Two packages hold a libLLVM on the program's run path, and dpkg-shlibdeps picks one at random.
  get_directory_property(llvm DIRECTORY isa DEFINITION LLVM_VERSION_MAJOR)
  set(CPACK_DEBIAN_CC_PACKAGE_DEPENDS "skerry (= ${PROJECT_VERSION}), libllvm${llvm}")
  set(CPACK_DEBIAN_CC_PACKAGE_RECOMMENDS "clang-${llvm}, gcc")
endif()
set(CPACK_DEBIAN_CC_DESCRIPTION
    "A compiler from C, LLVM IR and CLIF that is built on proved rules, and skerry-rise.")

include(CPack)
