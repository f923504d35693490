slotwise_client_layer(net
  async_client.cpp
  async_subscriber.cpp
  driver.cpp
  fork_mark.cpp
  inbox.cpp
  name_lookup.cpp
  network.cpp
  socket_link.cpp
  socket_link_dial.cpp
  tls_context.cpp
  tls_stream.cpp)
target_link_libraries(slotwise_net PUBLIC Asio::Asio OpenSSL::SSL Threads::Threads)
