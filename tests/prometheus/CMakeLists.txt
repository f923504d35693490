if(NOT TARGET slotwise::prometheus)
  message(FATAL_ERROR "The tests need prometheus-cpp (Debian: prometheus-cpp-dev)")
endif()
find_package(CURL REQUIRED)

slotwise_test(prometheus_test
  SOURCES
    live_metrics_test.cpp
    metrics_page.cpp
    metrics_test.cpp
  LIBRARIES slotwise::prometheus slotwise_test_support CURL::libcurl
  LABELS integration threads)
target_include_directories(prometheus_test PRIVATE ${PROJECT_SOURCE_DIR}/client)
target_compile_definitions(prometheus_test PRIVATE SLOTWISE_DOCS="${PROJECT_SOURCE_DIR}/docs")
