find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Declares slotwise_server_<name>, one layer of the server.
function(slotwise_server_layer name)
  set(target slotwise_server_${name})
  add_library(${target} STATIC ${ARGN})
  slotwise_target(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC slotwise::proto)
endfunction()

add_subdirectory(disk)

add_subdirectory(storage)

add_subdirectory(values)

add_subdirectory(cluster)

add_subdirectory(etcd)

add_subdirectory(control)

add_subdirectory(replication)

add_subdirectory(node)

add_subdirectory(driver)

add_subdirectory(commands)

add_subdirectory(net)

add_executable(slotwise-server main.cpp)
slotwise_target(slotwise-server)
target_link_libraries(slotwise-server PRIVATE slotwise_server_net)
install(TARGETS slotwise-server)
