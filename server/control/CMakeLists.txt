find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Apart, so that the tools can read a cluster's keys and make plans without linking the server.
slotwise_server_layer(schema cluster_state.cpp placement.cpp schema.cpp slot_set.cpp)
target_link_libraries(slotwise_server_schema
  PUBLIC slotwise_server_description PRIVATE nlohmann_json::nlohmann_json)

slotwise_server_layer(control
  agent.cpp
  controller.cpp
  failover.cpp
  fence_keeper.cpp
  lease_keeper.cpp
  member.cpp
  outbox.cpp
  presence.cpp
  request_members.cpp
  request_review.cpp
  staffing.cpp
  transfer.cpp)
target_link_libraries(slotwise_server_control PUBLIC slotwise_server_schema PRIVATE fmt::fmt)
