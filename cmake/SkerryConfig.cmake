# What find_package(Skerry) reads.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Skerry_FOUND FALSE)
  set(Skerry_NOT_FOUND_MESSAGE "Skerry needs CMake 3.20 or later")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SkerryTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/SkerryRules.cmake")
