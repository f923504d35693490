find_package(OpenSSL 3 REQUIRED)

slotwise_server_layer(net
  blocked_commands.cpp
  clearance.cpp
  client_eviction.cpp
  connection.cpp
  connection_commands.cpp
  connection_pushes.cpp
  connection_transactions.cpp
  executor.cpp
  input_buffer.cpp
  job.cpp
  look_ahead.cpp
  mailbox.cpp
  node_run.cpp
  output_buffer.cpp
  peer_dialer.cpp
  request.cpp
  round.cpp
  worker.cpp
  worker_busy.cpp
  lifecycle.cpp
  listener.cpp
  tls_acceptor.cpp
  transport.cpp
  usable_cores.cpp
  worker_pool.cpp)
target_link_libraries(slotwise_server_net
  PUBLIC slotwise_server_commands slotwise_server_node
  PRIVATE slotwise_server_disk slotwise_server_driver OpenSSL::SSL Threads::Threads)
