# What every test that starts a server needs.
add_library(slotwise_test_support STATIC test_engine.cpp)
slotwise_target(slotwise_test_support)
target_include_directories(slotwise_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(slotwise_test_support PUBLIC slotwise_local GTest::gtest)
