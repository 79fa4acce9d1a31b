# Skerry::aegraph: the mid-end as a static library. It is installed with skerry-cc.

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/skerry/aegraph)
foreach(name support ir cfg aegraph)
  set_target_properties(skerry_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS skerry_${name} EXPORT SkerryAegraph COMPONENT cc
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${headers})
endforeach()
install(EXPORT SkerryAegraph NAMESPACE Skerry:: DESTINATION ${configuration} COMPONENT cc)

install(DIRECTORY runtime/aegraph/include/ TYPE INCLUDE COMPONENT cc)
install(DIRECTORY support DESTINATION ${headers} COMPONENT cc FILES_MATCHING PATTERN *.hpp)
install(DIRECTORY runtime/ir runtime/cfg runtime/aegraph DESTINATION ${headers}/runtime COMPONENT cc
        FILES_MATCHING PATTERN *.hpp PATTERN include EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/runtime/ir/skerry_ir.rules/generated/clif.hpp
        DESTINATION ${headers}/generated COMPONENT cc)
