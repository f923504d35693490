slotwise_server_layer(driver etcd_driver.cpp etcd_link.cpp)
target_link_libraries(slotwise_server_driver
  PUBLIC slotwise_server_node
  PRIVATE slotwise_server_control slotwise_server_etcd Threads::Threads)
