find_package(prometheus-cpp CONFIG QUIET)
if(NOT TARGET prometheus-cpp::pull)
  message(STATUS "prometheus-cpp was not found, so slotwise::prometheus is left out")
  return()
endif()

slotwise_library(prometheus
  metrics_collector.cpp
  metrics_mirror.cpp
  metrics_server.cpp)
target_link_libraries(slotwise_prometheus PUBLIC slotwise::client prometheus-cpp::pull)
