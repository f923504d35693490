slotwise_server_layer(messages
  channel_board.cpp
  hub.cpp
  inbound_link.cpp
  inbox.cpp
  outbound_link.cpp
  publication.cpp
  recipient.cpp
  relay.cpp
  tracked_keys.cpp
  tracker.cpp
  tracker_board.cpp)
target_link_libraries(slotwise_server_messages
  PUBLIC slotwise_server_cluster slotwise_server_replication slotwise_server_storage)
