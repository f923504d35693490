# A user's project, which package_test builds apart from ours.
cmake_minimum_required(VERSION 3.25)
project(service LANGUAGES CXX)

option(WITH_METRICS "Also build a program that uses slotwise::prometheus" OFF)

if(VENDORED_SLOTWISE)
  add_subdirectory(${VENDORED_SLOTWISE} slotwise)
elseif(WITH_METRICS)
  find_package(slotwise 0.1 REQUIRED COMPONENTS prometheus)
else()
  find_package(slotwise 0.1 REQUIRED)
endif()

add_executable(service service.cpp)
target_link_libraries(service PRIVATE slotwise::client)

if(WITH_METRICS)
  # A shared library, since slotwise must link into plug-ins and language bindings too.
  add_library(plugin SHARED metrics.cpp)
  target_link_libraries(plugin PRIVATE slotwise::prometheus)
  add_executable(metrics metrics.cpp)
  target_link_libraries(metrics PRIVATE slotwise::prometheus)
endif()
