# The programs' package needs this whole build. The libraries' are checked by `tools/dev package`.
if(SLOTWISE_SANITIZE OR BUILD_SHARED_LIBS OR NOT SLOTWISE_INSTALL OR NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

add_test(NAME programs_package_test
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs_test.sh ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR})
set_tests_properties(programs_package_test PROPERTIES LABELS script TIMEOUT 600 SKIP_RETURN_CODE 77)
