# skerry_add_rules(TARGET <target> FILES <file>...
#                  [OUTPUT <header>] [NAMESPACE <name>] [NO_VERIFY] [OPTIONS <flag>...])
#
# Proves the rules and generates their header whenever one of the files, or anything that they
# import, changes. The target can then include <header>, which by default is the first file's name
# with ".hpp" added. Proofs are kept in SKERRY_CACHE_DIR.

if(NOT "$ENV{SKERRY_CACHE}" STREQUAL "")
  set(SKERRY_CACHE_DIR "$ENV{SKERRY_CACHE}" CACHE PATH "Where Skerry keeps its proofs")
else()
  set(SKERRY_CACHE_DIR "${CMAKE_BINARY_DIR}/skerry-cache"
      CACHE PATH "Where Skerry keeps its proofs")
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(skerry_add_rules)
  cmake_parse_arguments(PARSE_ARGV 0 arg "NO_VERIFY" "TARGET;OUTPUT;NAMESPACE" "FILES;OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(GET arg_UNPARSED_ARGUMENTS 0 word)
    message(FATAL_ERROR "skerry_add_rules: unknown argument '${word}'")
  elseif(NOT DEFINED arg_TARGET OR NOT DEFINED arg_FILES)
    message(FATAL_ERROR "skerry_add_rules needs TARGET and FILES")
  elseif(NOT TARGET "${arg_TARGET}")
    message(FATAL_ERROR "skerry_add_rules: there is no target '${arg_TARGET}' yet")
  elseif(arg_KEYWORDS_MISSING_VALUES MATCHES "OUTPUT|NAMESPACE")
    message(FATAL_ERROR "skerry_add_rules: ${CMAKE_MATCH_0} needs a value")
  elseif(IS_ABSOLUTE "${arg_OUTPUT}")
    message(FATAL_ERROR "skerry_add_rules: OUTPUT is the name to #include, not an absolute path")
  endif()
  set(files "")
  foreach(file IN LISTS arg_FILES)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files ${file})
  endforeach()
  if(NOT DEFINED arg_OUTPUT)
    list(GET files 0 first)
    cmake_path(GET first FILENAME arg_OUTPUT)
    string(APPEND arg_OUTPUT .hpp)
  endif()
  if(DEFINED arg_NAMESPACE)
    list(APPEND arg_OPTIONS --namespace ${arg_NAMESPACE})
  endif()
  if(arg_NO_VERIFY)
    list(APPEND arg_OPTIONS --no-verify)
  endif()

  string(MAKE_C_IDENTIFIER "${arg_TARGET}_${arg_OUTPUT}" generator)
  if(TARGET ${generator})
    message(FATAL_ERROR "skerry_add_rules: '${arg_TARGET}' already has a header named like "
                        "'${arg_OUTPUT}'; give another OUTPUT")
  endif()

  set(directory ${CMAKE_CURRENT_BINARY_DIR}/${arg_TARGET}.rules)
  set(header ${directory}/${arg_OUTPUT})
  cmake_path(GET header PARENT_PATH parent)
  # An unchanged header keeps its time stamp, so a stamp file says when the command last ran.
  add_custom_command(
    OUTPUT ${header}.stamp
    BYPRODUCTS ${header}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${parent}
    COMMAND Skerry::skerry gen ${files} -o ${header} --cache ${SKERRY_CACHE_DIR} ${arg_OPTIONS}
            --depfile ${header}.d --depfile-target ${header}.stamp
    COMMAND ${CMAKE_COMMAND} -E touch ${header}.stamp
    DEPENDS Skerry::skerry ${files}
    DEPFILE ${header}.d
    COMMENT "Proving and generating ${arg_OUTPUT}"
    VERBATIM)
  add_custom_target(${generator} DEPENDS ${header}.stamp)
  add_dependencies(${arg_TARGET} ${generator})

  get_target_property(kind ${arg_TARGET} TYPE)
  set(scope PUBLIC)
  if(kind STREQUAL INTERFACE_LIBRARY)
    set(scope INTERFACE)
  endif()
  target_include_directories(${arg_TARGET} ${scope} $<BUILD_INTERFACE:${directory}>)
  target_compile_features(${arg_TARGET} ${scope} cxx_std_20)
endfunction()

cmake_policy(POP)
