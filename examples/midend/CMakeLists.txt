cmake_minimum_required(VERSION 3.20)
project(Midend LANGUAGES CXX)

if(NOT TARGET Skerry::aegraph)
  find_package(Skerry 0.1 REQUIRED COMPONENTS aegraph)
endif()

add_executable(midend main.cpp)
skerry_add_rules(TARGET midend FILES mine.rules NAMESPACE mine OPTIONS ${SKERRY_CLIF_BASE})
target_link_libraries(midend PRIVATE Skerry::aegraph)
