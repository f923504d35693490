# A user's project, which libraries_test.sh builds apart from ours.
cmake_minimum_required(VERSION 3.25)
project(service LANGUAGES CXX)

if(SLOTWISE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(slotwise GIT_REPOSITORY ${SLOTWISE_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(slotwise)
else()
  find_package(slotwise 0.1 REQUIRED COMPONENTS client ${ADAPTERS})
endif()

add_executable(service service.cpp)
target_link_libraries(service PRIVATE slotwise::client)

if(hiredis IN_LIST ADAPTERS)
  # All of it in a shared library, since slotwise must link into plug-ins and bindings too.
  add_library(plugin SHARED legacy.cpp)
  target_link_libraries(plugin PRIVATE slotwise::hiredis)
  target_link_options(plugin PRIVATE LINKER:--no-undefined)
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_executable(legacy ${PROJECT_BINARY_DIR}/empty.cpp)
  target_link_libraries(legacy PRIVATE plugin)
endif()

if(prometheus IN_LIST ADAPTERS)
  add_executable(metrics metrics.cpp)
  target_link_libraries(metrics PRIVATE slotwise::prometheus)
endif()
