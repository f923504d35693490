slotwise_server_layer(commands
  registry.cpp
)
