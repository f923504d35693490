slotwise_client_layer(blocking
  client.cpp
  lane.cpp
  subscriber.cpp)
target_link_libraries(slotwise_blocking PRIVATE slotwise_net)
