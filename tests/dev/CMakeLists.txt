add_test(NAME dev_test
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/dev_test.sh ${PROJECT_SOURCE_DIR}/tools/dev)
set_tests_properties(dev_test PROPERTIES LABELS script TIMEOUT 120)
