# What an embedder gets, from an installation or a package as from the source tree: the targets
# Skerry::skerry, Skerry::tree and Skerry::saturate, and the function skerry_add_rules.

add_subdirectory(runtime/tree)

option(SKERRY_INSTALL "Install Skerry along with the project" ${PROJECT_IS_TOP_LEVEL})
if(NOT SKERRY_INSTALL)
  return()
endif()

include(CMakePackageConfigHelpers)

# The program looks for its libraries from its own folder, so an installation can be moved.
cmake_path(SET libraries NORMALIZE ${CMAKE_INSTALL_BINDIR}/../share/skerry/rules)
set(configuration ${CMAKE_INSTALL_DATADIR}/cmake/Skerry)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME skerry)

# Nothing links to the program, so how it was compiled is not exported.
set_target_properties(skerry PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ""
                      INTERFACE_LINK_LIBRARIES "")
install(TARGETS skerry skerry_saturate skerry_tree EXPORT Skerry
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtime/saturate/include/ runtime/tree/include/ TYPE INCLUDE)
install(DIRECTORY rules/ DESTINATION ${libraries} FILES_MATCHING PATTERN *.rules)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/skerry OPTIONAL)
install(DIRECTORY docs editors DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/skerry
        PATTERN node_modules EXCLUDE)
install(DIRECTORY examples/ci examples/llvm-plugin examples/midend examples/query examples/rise
                  examples/saturation examples/starter
        DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/skerry/examples PATTERN build EXCLUDE)

# Matchers and Skerry::tree are only headers, so a project for another machine can use them too.
write_basic_package_version_file(package/SkerryConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(EXPORT Skerry NAMESPACE Skerry:: FILE SkerryTargets.cmake DESTINATION ${configuration})
# The build tree is a package too, so that a project can use a Skerry that is not installed.
set(in_place ${PROJECT_BINARY_DIR}/share/cmake/Skerry)
export(EXPORT Skerry NAMESPACE Skerry:: FILE ${in_place}/SkerryTargets.cmake)
configure_file(cmake/SkerryConfig.cmake.in ${in_place}/SkerryConfig.cmake COPYONLY)
configure_file(cmake/SkerryRules.cmake ${in_place} COPYONLY)
configure_file(${PROJECT_BINARY_DIR}/package/SkerryConfigVersion.cmake ${in_place} COPYONLY)
# Under its real name, find_package would take a checkout for an installation.
install(FILES cmake/SkerryConfig.cmake.in RENAME SkerryConfig.cmake DESTINATION ${configuration})
install(FILES cmake/SkerryRules.cmake ${PROJECT_BINARY_DIR}/package/SkerryConfigVersion.cmake
        DESTINATION ${configuration})

if(TARGET skerry-cc)
  set_target_properties(skerry-cc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS skerry-cc skerry-rise COMPONENT cc)
  include(cmake/InstallAegraph.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
