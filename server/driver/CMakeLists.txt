find_package(fmt REQUIRED)

slotwise_server_layer(driver director.cpp etcd_driver.cpp etcd_link.cpp topology_driver.cpp)
target_link_libraries(slotwise_server_driver
  PUBLIC slotwise_server_node
  PRIVATE slotwise_server_control slotwise_server_etcd fmt::fmt Threads::Threads)
