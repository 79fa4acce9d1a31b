cmake_minimum_required(VERSION 3.20)
project(Chain LANGUAGES CXX)

if(NOT TARGET Skerry::skerry)
  find_package(Skerry 0.1 REQUIRED)
endif()

add_executable(chain main.cpp)
skerry_add_rules(TARGET chain FILES kernels.rules NAMESPACE kernels)
target_link_libraries(chain PRIVATE Skerry::saturate)
