find_package(Asio 1.22 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(Threads REQUIRED)

# Each layer is a target of its own, and links only what it may use: core gets no Asio.
add_subdirectory(api)
add_subdirectory(core)
add_subdirectory(net)
add_subdirectory(blocking)

slotwise_library(client $<TARGET_OBJECTS:slotwise_api> $<TARGET_OBJECTS:slotwise_core>
  $<TARGET_OBJECTS:slotwise_net> $<TARGET_OBJECTS:slotwise_blocking>)
target_link_libraries(slotwise_client
  PUBLIC slotwise::proto Asio::Asio Threads::Threads
  PRIVATE OpenSSL::SSL OpenSSL::Crypto)

add_subdirectory(hiredis)
add_subdirectory(prometheus)
