pkg_check_modules(liburing REQUIRED IMPORTED_TARGET liburing>=2.3)

slotwise_server_layer(disk
  delayed_queue.cpp
  device.cpp
  devices.cpp
  thread_queue.cpp
  uring_queue.cpp)
target_link_libraries(slotwise_server_disk PRIVATE PkgConfig::liburing Threads::Threads)
