slotwise_client_layer(api
  decode.cpp
  error.cpp
  names.cpp
  recycled.cpp
  reply.cpp
  request.cpp)
